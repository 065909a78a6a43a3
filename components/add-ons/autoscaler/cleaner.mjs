// Runs beside the autoscaler, and does what a cloud controller would: nothing else deletes the Node of a deleted server.
// It also settles what Longhorn and the autoscaler do not know of each other.
// It asks Hetzner only while an autoscaled node is down or leaving.
/* global console, fetch, process, setTimeout, AbortSignal */
const { readFileSync } = process.getBuiltinModule("node:fs");
const { HCLOUD_TOKEN, SERVER_SELECTOR } = process.env;

const PAUSE_MS = 30_000;
const LONGHORN = "/apis/longhorn.io/v1beta2/namespaces/longhorn-system";
const LONGHORN_PODS = "/api/v1/namespaces/longhorn-system/pods";
const AS_DAEMON = "cluster-autoscaler.kubernetes.io/daemonset-pod";
const KURED = "/apis/apps/v1/namespaces/clawfleet-reboots/daemonsets/kured";
const REBOOT_LOCK = "weave.works/kured-node-lock";
/** The share of a node's CPU that Longhorn's instance manager asks for. */
const LONGHORN_SHARE = 0.12;

/** Returns undefined for what does not exist. */
async function call(url, token, method = "GET", body = undefined) {
  const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": type };
  const reply = await fetch(url, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(20_000) });
  const text = await reply.text();
  if (reply.status === 404) return undefined;
  if (!reply.ok) throw new Error(`${method} ${url}: HTTP ${reply.status} ${text.slice(0, 300)}`);
  return JSON.parse(text);
}

const hetzner = (path) => call(`https://api.hetzner.cloud/v1${path}`, HCLOUD_TOKEN);

function kube(path, method, body) {
  // The kubelet renews the token, so it is read each time.
  const token = readFileSync("/var/run/secrets/kubernetes.io/serviceaccount/token", "utf8");
  return call(`https://kubernetes.default.svc${path}`, token, method, body);
}

const list = async (path) => (await kube(path))?.items ?? [];
const nameOf = ({ metadata }) => metadata.name;
const isReady = ({ status }) => status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True");
const isLeaving = ({ spec }) => spec.taints?.some(({ key }) => key === "ToBeDeletedByClusterAutoscaler");
const serverOf = ({ spec }) => /^hcloud:\/\/(\d+)$/.exec(spec.providerID ?? "")?.[1];
const isAutoscaled = (node) => node.metadata.labels?.["clawfleet/group"] && serverOf(node);

/** Lets no item's failure hold up the others. The next round tries it again. */
async function each(items, work) {
  for (const item of items) await work(item).catch((error) => console.error(error.message));
}

async function serverIds() {
  const ids = [];
  for (let page = 1; page;) {
    const reply = await hetzner(
      `/servers?label_selector=${encodeURIComponent(SERVER_SELECTOR)}&per_page=50&page=${page}`,
    );
    ids.push(...reply.servers.map(({ id }) => String(id)));
    page = reply.meta.pagination.next_page;
  }
  return ids;
}

/** kured's lock never expires, so a node that went while it rebooted would end all reboots. */
async function freeRebootLock(name) {
  const { annotations, resourceVersion } = (await kube(KURED))?.metadata ?? {};
  if (!annotations?.[REBOOT_LOCK]?.includes(`"nodeID":"${name}"`)) return;
  await kube(KURED, "PATCH", { metadata: { resourceVersion, annotations: { [REBOOT_LOCK]: null } } });
}

async function deleteVanished(nodes) {
  const doubtful = nodes.filter((node) => !isReady(node) || isLeaving(node));
  const listed = doubtful.length > 0 ? await serverIds() : [];
  const unlisted = doubtful.filter((node) => !listed.includes(serverOf(node)));
  await each(unlisted, async (node) => {
    // A list in pages can skip a server while others are deleted.
    if (await hetzner(`/servers/${serverOf(node)}`)) return;
    await freeRebootLock(nameOf(node));
    await kube(`/api/v1/nodes/${nameOf(node)}`, "DELETE");
    console.log(`Deleted the Node ${nameOf(node)}, whose server is gone.`);
  });
}

/** Longhorn keeps its record of a node that may take replicas, which all may at first, even those without a disk. */
async function forgetInLonghorn() {
  const diskless = (await list(`${LONGHORN}/nodes`)).filter(({ spec }) => Object.keys(spec.disks ?? {}).length === 0);
  const names = (await list("/api/v1/nodes")).map(nameOf);
  const orphans = diskless.map(nameOf).filter((name) => !names.includes(name));
  await each(orphans, async (name) => {
    await kube(`${LONGHORN}/nodes/${name}`, "PATCH", { spec: { allowScheduling: false } });
    await kube(`${LONGHORN}/nodes/${name}`, "DELETE");
  });
}

const millicores = (text = "0") => parseFloat(text) * (text.endsWith("m") ? 1 : 1000);
const isInstanceManager = ({ metadata }) => metadata.labels?.["longhorn.io/component"] === "instance-manager";

const instanceManagers = () => list(`${LONGHORN_PODS}?labelSelector=longhorn.io/component%3Dinstance-manager`);

/**
 * Tells the autoscaler that every node has an instance manager, as if from a DaemonSet. It would otherwise keep a node
 * until another had room for that pod, and would leave the pod out of its picture of a new node.
 */
async function markInstanceManagers(nodes) {
  const unmarked = (await instanceManagers()).filter(
    ({ metadata, spec }) => nodes.map(nameOf).includes(spec.nodeName) && !metadata.annotations?.[AS_DAEMON],
  );
  const patch = { metadata: { annotations: { [AS_DAEMON]: "true" } } };
  await each(unmarked, (pod) => kube(`${LONGHORN_PODS}/${nameOf(pod)}`, "PATCH", patch));
}

/**
 * Waiting pods fill a new node before Longhorn has started its instance manager there. That pod bypasses the scheduler,
 * so it displaces none of them, and without it none gets its volume. It is then given the CPU that is left.
 */
async function fitInstanceManagers(nodes) {
  const managers = (await instanceManagers()).filter(({ status }) => status.phase === "Running");
  const lacking = nodes.filter((node) => isReady(node) && !managers.some(({ spec }) => spec.nodeName === nameOf(node)));
  await each(lacking, async (node) => {
    const pods = await list(`/api/v1/pods?fieldSelector=spec.nodeName%3D${nameOf(node)}`);
    const requests = pods
      .filter((pod) => !isInstanceManager(pod) && !["Succeeded", "Failed"].includes(pod.status.phase))
      .flatMap(({ spec }) => spec.containers.map(({ resources }) => millicores(resources?.requests?.cpu)));
    const whole = millicores(node.status.allocatable.cpu);
    const left = requests.reduce((rest, one) => rest - one, whole);
    if (left >= whole * LONGHORN_SHARE) return;
    // Longhorn reads 0 as its usual share.
    await kube(`${LONGHORN}/nodes/${nameOf(node)}`, "PATCH", {
      spec: { instanceManagerCPURequest: Math.max(1, Math.floor(left)) },
    });
  });
}

async function round() {
  const nodes = (await list("/api/v1/nodes?labelSelector=clawfleet/group")).filter(isAutoscaled);
  await each([deleteVanished, forgetInLonghorn, markInstanceManagers, fitInstanceManagers], (task) => task(nodes));
}

async function run() {
  await each([round], (task) => task());
  setTimeout(run, PAUSE_MS);
}

// As a container's first process, it would otherwise ignore the signal.
process.on("SIGTERM", () => process.exit(0));
run();
