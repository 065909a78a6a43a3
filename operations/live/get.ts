/** Reads from the Kubernetes API without its client, whose load would be a large part of a preview. */
import { readKubeconfig } from "../../plan/boot/kubeconfig";
import { connect } from "../kubernetes/client";
import { apiServerOf, plainGet, type ApiServer } from "../kubernetes/plain-get";

const REQUEST_SECONDS = 10;

/** The object at a path, or undefined if there is none. */
export type Get = (path: string) => Promise<unknown>;

function getter(server: ApiServer): Get {
  return async (path) => {
    const { status, body } = await plainGet(server, path, REQUEST_SECONDS);
    if (status === 404) return undefined;
    if (status !== 200) throw new Error(`HTTP ${status} for ${path}`);
    return JSON.parse(body) as unknown;
  };
}

export function getFromFleet(kubeconfig: string): Get {
  const { server, ...tls } = readKubeconfig(kubeconfig);
  return getter({ url: server, options: tls });
}

/** The user's kubeconfig may log in by any means, which only the client knows. */
export async function getFromOwnCluster(kubeconfig: string): Promise<Get> {
  const { config } = await connect(kubeconfig);
  return getter(await apiServerOf(config));
}
