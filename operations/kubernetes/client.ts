/** The Kubernetes client that steps share. */
import type { KubeConfig, RequestContext } from "@kubernetes/client-node";
import { describeError } from "../base/wait";
import { apiServerOf, plainGet } from "./plain-get";

const REQUEST_MS = 15_000;

/** Why the API server is not ready, or undefined if it is. The generated client has no call for this. */
async function readyz(config: KubeConfig): Promise<string | undefined> {
  const { status } = await plainGet(await apiServerOf(config), "/readyz", 5);
  return status === 200 ? undefined : `/readyz answers ${status}`;
}

export async function connect(kubeconfig: string) {
  // The library is imported only here, since it is slow to load and previews never need it.
  const client = await import("@kubernetes/client-node");
  const config = new client.KubeConfig();
  config.loadFromString(kubeconfig);
  const pre = (request: RequestContext): Promise<RequestContext> => {
    request.setSignal(AbortSignal.timeout(REQUEST_MS));
    if (request.getHttpMethod() === client.HttpMethod.PATCH) {
      request.setHeaderParam("Content-Type", "application/merge-patch+json");
    }
    return Promise.resolve(request);
  };
  const configuration = client.createConfiguration({
    baseServer: new client.ServerConfiguration(config.getCurrentCluster()?.server ?? "", {}),
    authMethods: { default: config },
    promiseMiddleware: [{ pre, post: (response) => Promise.resolve(response) }],
  });
  return {
    config,
    readyz: () => readyz(config),
    core: new client.CoreV1Api(configuration),
    apps: new client.AppsV1Api(configuration),
    batch: new client.BatchV1Api(configuration),
    leases: new client.CoordinationV1Api(configuration),
    rbac: new client.RbacAuthorizationV1Api(configuration),
    storage: new client.StorageV1Api(configuration),
    discovery: new client.DiscoveryV1Api(configuration),
    version: new client.VersionApi(configuration),
    custom: new client.CustomObjectsApi(configuration),
  };
}
export type Kube = Awaited<ReturnType<typeof connect>>;

/**
 * Connects for a delete on the user's own cluster. If the cluster does not answer, it returns undefined provided that
 * the user has set the variable with which the Kubernetes provider gives up on a cluster too.
 */
export async function connectUnlessGivenUp(kubeconfig: string): Promise<Kube | undefined> {
  const kube = await connect(kubeconfig);
  const obstacle = await kube.readyz().then(() => undefined, describeError);
  if (obstacle === undefined) return kube;
  if (process.env.PULUMI_K8S_DELETE_UNREACHABLE === "true") return undefined;
  throw new Error(
    `The cluster does not answer (${obstacle}). If it is gone for good, set PULUMI_K8S_DELETE_UNREACHABLE=true.`,
  );
}

export const hasStatus = (error: unknown, code: number): boolean =>
  error instanceof Error && Reflect.get(error, "code") === code;

/** The result of a request, or undefined if its object does not exist. */
export function ifExists<T>(request: Promise<T>): Promise<T | undefined> {
  return request.catch((error: unknown) => {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  });
}

/** Ignores "already exists" from a create, since a retry may find that the request before it did arrive. */
export function unlessThere(error: unknown): void {
  if (!hasStatus(error, 409)) throw error;
}
