/** Reads from the Kubernetes API without its client, whose load would be a large part of a preview. */
import { get, type RequestOptions } from "node:https";
import { json } from "node:stream/consumers";
import { readKubeconfig } from "../../plan/boot/kubeconfig";
import { connect } from "../kubernetes/client";

const REQUEST_MS = 10_000;

/** The object at a path, or undefined if there is none. */
export type Get = (path: string) => Promise<unknown>;

function getter(server: string, options: RequestOptions): Get {
  return (path) =>
    new Promise((resolve, reject) => {
      const signal = AbortSignal.timeout(REQUEST_MS);
      const fail = (error: Error) => reject(signal.aborted ? new Error(`no answer in ${REQUEST_MS / 1000} s`) : error);
      get(`${server.replace(/\/$/, "")}${path}`, { ...options, signal }, (response) => {
        if (response.statusCode === 200) return void json(response).then(resolve, fail);
        response.resume();
        if (response.statusCode === 404) resolve(undefined);
        else reject(new Error(`HTTP ${response.statusCode ?? 0} for ${path}`));
      }).on("error", fail);
    });
}

export function getFromFleet(kubeconfig: string): Get {
  const { server, ...tls } = readKubeconfig(kubeconfig);
  return getter(server, tls);
}

/** The user's kubeconfig may log in by any means, which only the client knows. */
export async function getFromOwnCluster(kubeconfig: string): Promise<Get> {
  const { config } = await connect(kubeconfig);
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  return getter(config.getCurrentCluster()?.server ?? "", options);
}
