/** Runs the script of the autoscaler's cleaner as it is, with a `fetch` that reaches nothing but this sandbox. */
import { runInNewContext } from "node:vm";
import { ApiError } from "../kube/http";
import type { Request } from "../kube/kube";

const HETZNER = "https://api.hetzner.cloud/v1";
const KUBERNETES = "https://kubernetes.default.svc";

export interface Surroundings {
  env: Record<string, string | undefined>;
  /** The simulated Hetzner's. */
  endpoint: string;
  request: Request;
  /** Calls `next` after this long, unless the pod has ended. */
  later: (next: () => void, ms: number) => void;
  onError: (message: string) => void;
}

export function runCleaner(script: string, { env, endpoint, request, later, onError }: Surroundings): void {
  async function reach(url: string, init: RequestInit & { body?: string }): Promise<Response> {
    if (url.startsWith(`${HETZNER}/`)) return fetch(endpoint + url.slice(HETZNER.length), init);
    if (!url.startsWith(`${KUBERNETES}/`)) throw new Error(`the sandbox does not reach ${url}`);
    const body = init.body ? (JSON.parse(init.body) as object) : undefined;
    return request(init.method ?? "GET", url.slice(KUBERNETES.length), body).then(
      (reply) => Response.json(reply),
      (error: unknown) => new Response(String(error), { status: error instanceof ApiError ? error.status : 500 }),
    );
  }
  runInNewContext(script, {
    fetch: reach,
    AbortSignal,
    setTimeout: later,
    console: { log: () => undefined, error: onError },
    process: { env, on: () => undefined, getBuiltinModule: () => ({ readFileSync: () => "the account's token" }) },
  });
}
