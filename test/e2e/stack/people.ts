/** What docs/access.md says of the three roles, and a way to ask the API server as one person. */
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { ROLES, type Role } from "../../../config/schema/operators";
import { readKubeconfig, withAddress } from "../../../plan/boot/kubeconfig";
import { APP } from "./harness";

/** The namespace that the test lists in `access.namespaces`. */
export const OWN = "default";
const TENANT = "clawmanager-user-1";

/** The least role that may do each thing, written as `verb resource[.group][/subresource] [namespace]`. */
const LEAST: Record<Role, string[]> = {
  view: [
    ...["nodes", "events", "persistentvolumeclaims", "services", "volumes.longhorn.io"].map((kind) => `list ${kind}`),
    "list pods.metrics.k8s.io",
    ...[APP, "kube-system", "longhorn-system", "clawfleet-edge", OWN].flatMap((namespace) =>
      ["list pods", "get pods/log", "list deployments.apps", "get configmaps"].map((what) => `${what} ${namespace}`),
    ),
  ],
  edit: [
    "list pods",
    ...["get pods", "get pods/log", "get deployments.apps", "get configmaps"].map((what) => `${what} ${TENANT}`),
    ...[APP, TENANT].flatMap((namespace) =>
      ["delete pods", "create pods/eviction", "patch deployments.apps/scale"].map((what) => `${what} ${namespace}`),
    ),
    ...["create deployments.apps", "get secrets", "create pods/exec"].map((what) => `${what} ${OWN}`),
  ],
  admin: [
    ...[APP, "kube-system", "longhorn-system", "clawfleet-edge", TENANT].flatMap((namespace) =>
      [
        ...["get secrets", "list secrets", "watch secrets", "create secrets", "update configmaps"],
        ...["exec", "attach", "portforward", "proxy"].flatMap((way) => [`get pods/${way}`, `create pods/${way}`]),
        ...["get services/proxy", "patch pods/ephemeralcontainers", "create pods", "patch pods", "create jobs.batch"],
        ...["patch deployments.apps", "create serviceaccounts/token", "impersonate serviceaccounts"],
        ...["delete persistentvolumeclaims", "patch volumes.longhorn.io", "get helmcharts.helm.cattle.io"],
      ].map((what) => `${what} ${namespace}`),
    ),
    ...["get nodes/proxy", "patch nodes", "impersonate groups", "create persistentvolumes", `patch namespaces ${OWN}`],
    "create certificatesigningrequests.certificates.k8s.io",
    "create clusterrolebindings.rbac.authorization.k8s.io",
    `create rolebindings.rbac.authorization.k8s.io ${OWN}`,
  ],
};

export const rightsOf = (role: Role): string[] => ROLES.slice(0, ROLES.indexOf(role) + 1).flatMap((one) => LEAST[one]);

/** Someone who calls the API: with a kubeconfig's certificate, with a token, or with neither. */
export class Caller {
  constructor(
    private readonly kubeconfig: string,
    private readonly token?: string,
  ) {}

  /** The same caller at the address of another, for after the API has moved. */
  through(other: Caller): Caller {
    const { hostname } = new URL(readKubeconfig(other.kubeconfig).server);
    return new Caller(withAddress(this.kubeconfig, hostname), this.token);
  }

  async send(path: string, body?: object): Promise<{ status?: number; reply: string }> {
    const { server, ...tls } = readKubeconfig(this.kubeconfig);
    const headers = {
      "content-type": "application/json",
      ...(this.token && { authorization: `Bearer ${this.token}` }),
    };
    const sent = request(server + path, { ...tls, headers, method: body ? "POST" : "GET" }).end(JSON.stringify(body));
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    return { status: response.statusCode, reply: await text(response) };
  }

  async status(path = "/api/v1/nodes"): Promise<number | undefined> {
    return (await this.send(path)).status;
  }

  async whoAmI(): Promise<{ username: string; groups: string[] }> {
    const { reply } = await this.send("/apis/authentication.k8s.io/v1/selfsubjectreviews", {});
    return (JSON.parse(reply) as { status: { userInfo: { username: string; groups: string[] } } }).status.userInfo;
  }

  /** The rows of the table that the API server allows this caller. */
  async rights(): Promise<string[]> {
    const allowed = [];
    for (const row of rightsOf("admin")) {
      const [, verb, resource, group, subresource, namespace] =
        /^(\w+) (\w+)(?:\.([\w.]+))?(?:\/(\w+))?(?: (\S+))?$/.exec(row) ?? [];
      const spec = { resourceAttributes: { verb, resource, group, subresource, namespace } };
      const { status, reply } = await this.send("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", { spec });
      if (!verb || status !== 201) throw new Error(`${row}: ${reply}`);
      if ((JSON.parse(reply) as { status: { allowed: boolean } }).status.allowed) allowed.push(row);
    }
    return allowed;
  }
}
