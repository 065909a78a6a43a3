/** The app's rights, as the real API server judges them. */
import type { V1Deployment } from "@kubernetes/client-node";
import { expect } from "chai";
import { connect, type Kube } from "../../../operations/kubernetes/client";
import { APP, eventually, type Stack } from "./harness";
import {
  APP_ACCOUNT,
  expectRunning,
  namespaceOf,
  preparedUsers,
  readableNamespaces,
  teamMember,
  upTo,
} from "./tenants";

const USER = "clawmanager-user-7";

/** What ClawManager's source calls, and where. */
const CALLS: [resource: string, verbs: string, namespaces: string[]][] = [
  ["namespaces", "get list create", [""]],
  ["nodes", "list", [""]],
  ["pods", "list", [""]],
  ["pods", "get list delete", [USER]],
  ["pods/exec", "create", [USER, APP]],
  ["services", "get list create delete", [USER]],
  ["persistentvolumeclaims", "get list create delete", [USER]],
  ["persistentvolumes", "get list delete", [""]],
  ["configmaps", "get list create update delete", [USER]],
  ["secrets", "get list create update delete", [USER]],
  ["secrets", "get", [APP]],
  ["deployments.apps", "get list create update patch delete", [USER]],
  ["deployments.apps", "get list update patch", [APP]],
  ["networkpolicies.networking.k8s.io", "list delete", [USER]],
  ["storageclasses.storage.k8s.io", "get", [""]],
  ["leases.coordination.k8s.io", "get create update", [APP]],
];

const object = (apiVersion: string, kind: string, namespace: string | undefined, rest: object = {}) => ({
  apiVersion,
  kind,
  metadata: { name: "instance", namespace },
  ...rest,
});

function podSpec(pod: object = {}, container: object = {}) {
  return { containers: [{ name: "desktop", image: "example.com/desktop:1", ...container }], ...pod };
}

const claimSpec = (storage: string) => ({
  accessModes: ["ReadWriteOnce"],
  storageClassName: "longhorn",
  resources: { requests: { storage } },
});

function instance(namespace: string, pod?: object, container?: object) {
  const labels = { app: "clawreef" };
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec(pod, container) } };
  return object("apps/v1", "Deployment", namespace, { spec });
}

/** How ClawManager runs OpenClaw desktops. */
const UNCONFINED = {
  securityContext: {
    allowPrivilegeEscalation: true,
    seccompProfile: { type: "Unconfined" },
    appArmorProfile: { type: "Unconfined" },
  },
};

const UNSAFE: [what: string, pod: object, container?: object][] = [
  ["Privileged containers", {}, { securityContext: { privileged: true } }],
  [
    "Privileged containers",
    { initContainers: [{ name: "init", image: "x:1", securityContext: { privileged: true } }] },
  ],
  ["The host's network", { hostNetwork: true }],
  ["The host's network", { hostPID: true }],
  ["Host paths", { volumes: [{ name: "root", hostPath: { path: "/" } }] }],
  ["Host paths", { volumes: [{ name: "share", nfs: { server: "nfs.example.com", path: "/" } }] }],
  ["Host ports", {}, { ports: [{ containerPort: 80, hostPort: 80 }] }],
  ["Added capabilities", {}, { securityContext: { capabilities: { add: ["SYS_ADMIN"] } } }],
  ["Priority classes", { priorityClassName: "longhorn-critical" }],
];

/** The copy of OpenClaw's runtime that ClawManager makes in order to upgrade it. */
function upgradePool({ spec }: V1Deployment, name: string, app = name): V1Deployment {
  const labels = { app, "clawmanager.io/runtime-type": "openclaw", "clawmanager.io/pool-role": "upgrade-target" };
  const template = {
    spec: spec?.template.spec,
    metadata: { annotations: spec?.template.metadata?.annotations, labels },
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace: APP, labels },
    spec: { replicas: 0, selector: { matchLabels: labels }, template },
  };
}

function actingAsApp(stack: () => Stack) {
  const asApp = (...args: string[]) => stack().sandbox.run("kubectl", ["--as", APP_ACCOUNT, ...args]);
  const withFile = (verb: string, body: object) => [verb, "-f", stack().file("object.json", body)];

  async function allowed(...args: string[]): Promise<void> {
    const { code, stderr } = await asApp(...args);
    expect(code, `${args.join(" ")}: ${stderr}`).to.equal(0);
  }

  async function denied(reason: string, ...args: string[]): Promise<void> {
    const { code, stderr } = await asApp(...args);
    expect(stderr, args.join(" ")).to.include(reason);
    expect(code).to.not.equal(0);
  }

  return { asApp, withFile, allowed, denied };
}

/** With `app.upgradePools`. Leaves the pool openclaw-runtime-u3. */
export async function expectOptionalRights(stack: () => Stack, runtime: V1Deployment): Promise<void> {
  const { withFile, allowed, denied } = actingAsApp(stack);
  const scope = "may change only its users' namespaces";
  for (const name of ["openclaw-runtime-u3", "openclaw-runtime-u3-u12"]) {
    await allowed(...withFile("create", upgradePool(runtime, name)));
    await allowed("label", "deployment", name, "-n", APP, "clawmanager.io/scheduling-enabled=true");
  }
  await allowed("delete", "deployment", "openclaw-runtime-u3-u12", "-n", APP, "--wait=false");
  await denied(scope, ...withFile("create", upgradePool(runtime, "openclaw-runtime-u4", "mysql")));
  await denied(scope, ...withFile("create", upgradePool(runtime, "other-u4")));
  await denied(scope, "delete", "deployment", "openclaw-runtime", "-n", APP);
}

/** The app makes the namespace of a user for whom none is prepared, and can start nothing there. Leaves it. */
export async function expectNothingStartsFor(stack: () => Stack, user: number): Promise<void> {
  const { withFile, allowed, denied } = actingAsApp(stack);
  const name = namespaceOf(user);
  const marked = { apiVersion: "v1", kind: "Namespace", metadata: { name, labels: { "clawfleet/tenant": "true" } } };
  await denied("or mark one as fenced", ...withFile("create", marked));
  await allowed("create", "namespace", name);
  await denied("forbidden", "label", "namespace", name, "clawfleet/tenant=true");
  const reason = "has no network policy and quota yet";
  await denied(reason, ...withFile("create", object("v1", "PersistentVolumeClaim", name, { spec: claimSpec("1Gi") })));
  await denied(reason, ...withFile("create", instance(name)));
  await eventually(async () => {
    const { stderr } = await stack().sandbox.run("kubectl", ["run", "direct", "-n", name, "--image=example.com/x:1"]);
    expect(stderr, "nor can an administrator").to.include(reason);
  });
}

export function admissionTests(stack: () => Stack): void {
  let admin: Kube;
  const { asApp, withFile, allowed, denied } = actingAsApp(stack);

  async function podNamed(namespace: string, prefix: string): Promise<string> {
    const { items } = await admin.core.listNamespacedPod({ namespace });
    const name = items.find(({ metadata }) => metadata?.name?.startsWith(prefix))?.metadata?.name;
    if (!name) throw new Error(`no pod ${prefix} in ${namespace}`);
    return name;
  }

  /** No container runs, so an exec that is let through fails later, on its way to the node. */
  async function execVerdict(namespace: string, prefix: string): Promise<string> {
    const pod = await eventually(() => podNamed(namespace, prefix));
    return (
      await asApp(
        "create",
        "--raw",
        `/api/v1/namespaces/${namespace}/pods/${pod}/exec?command=id&stdout=true`,
        "-f",
        "/dev/null",
      )
    ).stderr;
  }

  it("has prepared the namespaces of the first users", async () => {
    admin = await connect((await stack().outputs()).kubeconfig);
    expect(await preparedUsers(stack())).to.deep.equal(upTo(20));
  });

  it("grants the app every call that its source makes", async () => {
    for (const [resource, verbs, namespaces] of CALLS) {
      const [kind = "", subresource] = resource.split("/");
      for (const namespace of namespaces) {
        const where = [
          ...(namespace ? ["-n", namespace] : ["-A"]),
          ...(subresource ? ["--subresource", subresource] : []),
        ];
        await Promise.all(verbs.split(" ").map((verb) => allowed("auth", "can-i", verb, kind, ...where)));
      }
    }
  });

  it("lets the app run an instance there from start to end", async () => {
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "instance" } }];
    const updated = [
      object("v1", "ConfigMap", USER),
      object("v1", "Secret", USER),
      instance(USER, { volumes }, UNCONFINED),
    ];
    const others = [
      object("v1", "PersistentVolumeClaim", USER, { spec: claimSpec("1Gi") }),
      object("v1", "Service", USER, { spec: { ports: [{ port: 3001 }] } }),
    ];
    const all = { apiVersion: "v1", kind: "List", items: [...others, ...updated] };
    await allowed(...withFile("create", all));
    await allowed(...withFile("replace", { ...all, items: updated }));
    await stack().kubectl("wait", "deployment/instance", "-n", USER, "--for=condition=Available", "--timeout=120s");
    expect(await execVerdict(USER, "instance")).to.include("Upgrade request required");
    await allowed("delete", "pod", "-n", USER, await podNamed(USER, "instance"), "--wait=false");
    const { spec } = await admin.core.readNamespacedPersistentVolumeClaim({ namespace: USER, name: "instance" });
    await allowed("delete", "pv", spec?.volumeName ?? "", "--dry-run=server");
    await stack().kubectl(
      ...withFile("create", object("networking.k8s.io/v1", "NetworkPolicy", USER, { spec: { podSelector: {} } })),
    );
    await allowed("delete", "networkpolicy", "instance", "-n", USER, "--wait=false");
    await allowed(...withFile("delete", all), "--wait=false");
  });

  it("admits a Team's member under the user's quota, and nothing beyond that quota", async () => {
    await allowed(...withFile("create", teamMember(7, "member")));
    await allowed(...withFile("create", teamMember(7, "greedy", "41")));
    await expectRunning(stack(), 7, "member");
    await eventually(async () =>
      expect(await stack().kubectl("get", "deployment", "greedy", "-n", USER, "-o=json")).to.include("exceeded quota"),
    );
    await denied(
      "exceeded quota",
      ...withFile("create", object("v1", "PersistentVolumeClaim", USER, { spec: claimSpec("501Gi") })),
    );
    await allowed("delete", "deployments", "member", "greedy", "-n", USER, "--wait=false");
  });

  it("denies the app the Secrets of others, and any change of a user's fence", async () => {
    const others = ["kube-system", "longhorn-system", "clawfleet-edge", "default"];
    expect(await readableNamespaces(stack(), [APP, USER, ...others])).to.deep.equal([APP, USER]);
    await denied("forbidden", "get", "secrets", "-A");
    await denied("forbidden", "create", "token", "default", "-n", "kube-system");
    await denied("may not remove the fence", "delete", "networkpolicy", "clawfleet-tenant", "-n", USER);
    await denied(
      "forbidden",
      ...withFile("create", object("networking.k8s.io/v1", "NetworkPolicy", USER, { spec: {} })),
    );
    for (const kind of ["resourcequota", "limitrange", "rolebinding"])
      await denied("forbidden", "delete", kind, "clawfleet-tenant", "-n", USER);
  });

  it("lets the app elect a leader and open a shell in its runtimes", async () => {
    const lease = object("coordination.k8s.io/v1", "Lease", APP);
    await allowed(...withFile("create", lease));
    await allowed(...withFile("replace", lease));
    expect(await execVerdict(APP, "hermes-runtime")).to.include("Upgrade request required");
  });

  it("denies the app writes and shells anywhere else", async () => {
    const scope = "may change only its users' namespaces";
    await denied(scope, "create", "configmap", "x", "-n", "kube-system");
    await denied(scope, ...withFile("create", instance("kube-system")));
    await denied(scope, ...withFile("create", instance(APP)));
    const runtime = await admin.apps.readNamespacedDeployment({ namespace: APP, name: "openclaw-runtime" });
    await denied("need app.upgradePools", ...withFile("create", upgradePool(runtime, "openclaw-runtime-u3")));
    await denied(scope, "create", "namespace", "clawmanager-user-x");
    await denied("forbidden", "delete", "secret", "clawmanager-secrets", "-n", APP);
    await denied(scope, "set", "env", "deployment/mysql", "-n", APP, "A=b");
    await denied(scope, "delete", "networkpolicy", "default-deny", "-n", APP);
    const { spec } = await admin.core.readNamespacedPersistentVolumeClaim({ namespace: APP, name: "mysql-data" });
    await denied(scope, "delete", "pv", spec?.volumeName ?? "");
    expect(await execVerdict(APP, "mysql")).to.include(scope);
    expect(await execVerdict("longhorn-system", "longhorn-manager")).to.include(scope);
  });

  it("denies the app role bindings, volumes and bare pods", async () => {
    await denied("forbidden", "create", "rolebinding", "x", "-n", USER, "--clusterrole=view", "--user=x");
    await denied("forbidden", "create", "clusterrolebinding", "x", "--clusterrole=cluster-admin", "--user=x");
    await denied("forbidden", ...withFile("create", object("v1", "Pod", USER, { spec: podSpec() })));
    await denied("", "auth", "can-i", "create", "persistentvolumes");
  });

  it("denies everyone a way onto the host from the app's namespaces", async () => {
    for (const [what, pod, container] of UNSAFE) {
      await denied(what, ...withFile("create", instance(USER, pod, container)));
      const body = { metadata: { name: "direct" }, spec: podSpec(pod, container) };
      const outcome = await admin.core.createNamespacedPod({ namespace: APP, body, dryRun: "All" }).catch(String);
      expect(outcome).to.include(what);
      await admin.core.createNamespacedPod({ namespace: "default", body, dryRun: "All" });
    }
    const privileged = { spec: { template: { spec: { hostPID: true } } } };
    await denied(
      "The host's network",
      "patch",
      "deployment",
      "hermes-runtime",
      "-n",
      APP,
      "-p",
      JSON.stringify(privileged),
    );
  });

  it("denies the app a Service past the edge", async () => {
    for (const spec of [{ type: "NodePort" }, { externalIPs: ["192.0.2.1"] }]) {
      await denied(
        "Node ports",
        ...withFile("create", object("v1", "Service", USER, { spec: { ports: [{ port: 80 }], ...spec } })),
      );
    }
  });
}
