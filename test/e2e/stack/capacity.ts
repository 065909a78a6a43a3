/** Cases for a prod stack that is up: what the real scheduler makes of `capacity` and `app.agentPools`. */
import type { V1PersistentVolumeClaim, V1Pod } from "@kubernetes/client-node";
import { expect } from "chai";
import { capacityOutput } from "../../../plan/capacity/output";
import { APP, eventually, type Stack } from "./harness";

const USER = "clawmanager-user-1";
const LABEL = "app=clawreef";

/** A Small desktop as ClawManager makes it: with no selector and no toleration, and with a claim of its own. */
function desktop(id: number): object[] {
  const metadata = { name: `clawreef-${id}`, namespace: USER, labels: { app: "clawreef", "instance-id": String(id) } };
  const size = { cpu: "2", memory: "4Gi" };
  const containers = [
    { name: "desktop", image: "sandbox.invalid/desktop", resources: { requests: size, limits: size } },
  ];
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: metadata.name } }];
  const template = { metadata: { labels: metadata.labels }, spec: { containers, volumes } };
  const claim = {
    storageClassName: "longhorn",
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage: "20Gi" } },
  };
  return [
    { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata, spec: claim },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata,
      spec: { selector: { matchLabels: metadata.labels }, template },
    },
  ];
}

const poolOf = (node = ""): string | undefined => /-(control|workers|platform)-\d/.exec(node)?.[1];
const isRunning = ({ metadata, status }: V1Pod) => status?.phase === "Running" && !metadata?.deletionTimestamp;
const isRuntime = ({ metadata }: V1Pod) => metadata?.labels?.["clawmanager.io/runtime-type"] !== undefined;
const poolsOf = (pods: V1Pod[]) => [...new Set(pods.filter(isRunning).map(({ spec }) => poolOf(spec?.nodeName)))];

async function startDesktops(stack: Stack, count: number): Promise<void> {
  const items = Array.from({ length: count }, (_, id) => desktop(id)).flat();
  await stack.kubectl("apply", "-f", stack.file("desktops.json", { apiVersion: "v1", kind: "List", items }));
}

const expectDesktops = (stack: Stack, count: number) =>
  eventually(async () => {
    const pods = await stack.pods(USER);
    const reasons = pods.flatMap(({ status }) => status?.conditions?.flatMap(({ message }) => message ?? []) ?? []);
    expect(pods.filter(isRunning), reasons.join("\n")).to.have.length(count);
  });

const removeDesktops = (stack: Stack) => stack.kubectl("delete", "deployments,pvc", "-n", USER, "-l", LABEL);

/** Takes a node away, starts every desktop that the stack's output promises, and gives the node back. */
async function fillWithout(stack: Stack, slot: string): Promise<number> {
  const { wanted, more } = capacityOutput.parse(
    JSON.parse(await stack.pulumi(["stack", "output", "capacity", "--json"])),
  );
  const promised = wanted.desktops + more.desktops;
  expect(promised).to.be.above(1);
  const { name } = stack.server(slot);
  await stack.kubectl("cordon", name);
  for (const namespace of [APP, "clawfleet-edge", "kube-system"]) {
    await stack.kubectl(
      "delete",
      "pods",
      "-n",
      namespace,
      `--field-selector=spec.nodeName=${name},status.phase=Running`,
      "--wait=false",
    );
  }
  const runtimes = Math.max(1, Math.ceil(wanted.liteInstances / 10));
  await stack.kubectl("scale", "deployment/openclaw-runtime", "-n", APP, `--replicas=${runtimes}`);
  await startDesktops(stack, promised);
  await expectDesktops(stack, promised);
  await stack.expectAllAvailable();
  await stack.kubectl("uncordon", name);
  return promised;
}

export function sharedNodeCases(stack: () => Stack): void {
  it("runs as many desktops as its output promises, beside the platform and with a worker away", async () => {
    await fillWithout(stack(), "workers-2");
    await removeDesktops(stack());
  });

  it("gives every pod of the platform a priority above the agents', which the app cannot raise", async () => {
    const pods = (await stack().list<V1Pod>("pods")).filter(isRunning);
    const lowest = pods.filter(({ spec }) => !spec?.priority);
    expect(lowest.map(({ metadata }) => metadata?.labels?.app)).to.have.members(["openclaw-runtime", "hermes-runtime"]);
    const patch = JSON.stringify({ spec: { template: { spec: { priorityClassName: `${APP}-platform` } } } });
    const asApp = `--as=system:serviceaccount:${APP}:clawmanager-app`;
    const { stderr } = await stack().sandbox.run("kubectl", [
      "patch",
      "deployment/hermes-runtime",
      "-n",
      APP,
      asApp,
      "-p",
      patch,
    ]);
    expect(stderr).to.include("Priority classes are not allowed");
  });
}

interface Replica {
  spec: { nodeID: string; volumeName: string };
}

/** They leave the fleet with three more nodes. */
export function agentPoolCases(stack: () => Stack): void {
  let kept: { servers: number[]; volumes: (string | undefined)[] };
  let promised: number;
  const platformVolumes = async () =>
    (await stack().list<V1PersistentVolumeClaim>("pvc", APP)).map(({ spec }) => spec?.volumeName);

  async function expectNothingLost(): Promise<void> {
    expect(
      stack()
        .servers()
        .map(({ id }) => id),
    ).to.include.members(kept.servers);
    expect(await platformVolumes()).to.deep.equal(kept.volumes);
    expect(stack().cluster.readVolume(APP, "mysql-data")).to.equal("rows");
    expect(stack().cluster.incidents).to.deep.equal([]);
  }

  it("moves the platform, its replicas and the balancer's targets off workers that are set aside for agents", async () => {
    stack().cluster.writeVolume(APP, "mysql-data", "rows");
    kept = {
      servers: stack()
        .servers()
        .map(({ id }) => id),
      volumes: await platformVolumes(),
    };
    await stack().up({
      "nodePools.platform": { count: 3, serverType: "cpx32" },
      "app.agentPools": ["workers"],
      capacity: { liteInstances: 30, desktops: 1 },
    });
    await stack().expectAllAvailable();
    const pods = await stack().list<V1Pod>("pods");
    // What Longhorn makes by itself has one list of tolerations, which mounting a volume needs.
    const isPerNode = ({ metadata }: V1Pod) =>
      metadata?.ownerReferences?.[0]?.kind !== "ReplicaSet" || metadata.name?.startsWith("csi-");
    expect(poolsOf(pods.filter(isRuntime))).to.deep.equal(["workers"]);
    expect(poolsOf(pods.filter((pod) => !isRuntime(pod) && !isPerNode(pod))))
      .to.include("platform")
      .and.not.include("workers");
    const dns = pods.filter((pod) => isRunning(pod) && pod.metadata?.labels?.["k8s-app"] === "kube-dns");
    expect(new Set(dns.map(({ spec }) => spec?.nodeName)).size).to.equal(2);
    await eventually(async () => {
      const replicas = await stack().list<Replica>("replicas.longhorn.io");
      const ours = replicas.filter(({ spec }) => kept.volumes.includes(spec.volumeName));
      expect(ours.map(({ spec }) => poolOf(spec.nodeID))).to.deep.equal(Array(5 * 3).fill("platform"));
    });
    const web = stack()
      .servers()
      .filter(({ labels }) => "clawfleet/web" in labels);
    expect(web.map(({ name }) => poolOf(name))).to.deep.equal(Array(3).fill("platform"));
    await expectNothingLost();
  });

  it("runs the promised desktops and Lite runtimes on those workers alone, with one of them away", async () => {
    promised = await fillWithout(stack(), "workers-2");
    expect(poolsOf([...(await stack().pods(USER)), ...(await stack().pods()).filter(isRuntime)])).to.deep.equal([
      "workers",
    ]);
  });

  it("shares the nodes again without restarting a desktop, and starts one that waited for room", async () => {
    const running = async () => (await stack().pods(USER)).filter(isRunning).map(({ metadata }) => metadata?.uid);
    const before = await running();
    const workers = stack()
      .servers()
      .flatMap(({ name }) => (poolOf(name) === "workers" ? name : []));
    await stack().kubectl("cordon", ...workers);
    await stack().kubectl("create", "deployment", "waits", "-n", USER, "--image=sandbox.invalid/desktop");
    await eventually(async () =>
      expect((await stack().pods(USER)).map(({ status }) => status?.phase)).to.include("Pending"),
    );

    await stack().up({ "app.agentPools": undefined });
    await expectDesktops(stack(), promised + 1);
    expect(await running()).to.include.members(before);
    expect(await stack().kubectl("get", "nodes,volumes.longhorn.io", "-A", "-o", "jsonpath={.items[*].spec}"))
      .to.not.include("clawfleet/agents")
      .and.not.include("clawfleet-platform");
    await stack().kubectl("uncordon", ...workers);
    await expectNothingLost();
  });
}
