/** A plain GET of the Kubernetes API, for where the generated client has no call or would take too long to load. */
import { get, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import type { KubeConfig } from "@kubernetes/client-node";

/** An API server's URL, and the TLS options and login that it takes. */
export interface ApiServer {
  url: string;
  options: RequestOptions;
}

export async function apiServerOf(config: KubeConfig): Promise<ApiServer> {
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  return { url: config.getCurrentCluster()?.server ?? "", options };
}

export function plainGet({ url, options }: ApiServer, path: string, seconds: number) {
  return new Promise<{ status: number; body: string }>((resolve, reject) => {
    const signal = AbortSignal.timeout(seconds * 1000);
    const fail = (error: Error) => reject(signal.aborted ? new Error(`no answer in ${seconds} s`) : error);
    get(`${url.replace(/\/$/, "")}${path}`, { ...options, signal }, (response) => {
      text(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), fail);
    }).on("error", fail);
  });
}
