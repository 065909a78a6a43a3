/** What is wrong in a report, and what to do about each. The causes come before their effects. */
import { RELEASE_LOCK } from "../../plan/live/reboots";
import { isUserNamespace } from "../../plan/live/strays";
import { tenantShortage, type TenantRoom } from "../../plan/live/tenants";
import { CLAIMS, NAMESPACE } from "../../plan/names/clawmanager";
import { LONGHORN_NAMESPACE } from "../../plan/names/longhorn";
import { KURED } from "../../plan/names/reboots";
import { age } from "../shared/table";
import { K3S_NAMESPACE, NAMESPACES, type Use, type Volume } from "./observation";
import type { CertificateReport, ClusterReport, Finding, NodeReport } from "./report";
import { shareOf } from "./usage";

const DAY_MS = 86_400_000;
const CERTIFICATE_DAYS = 14;
/** By then a node has missed two windows, even if there is only one a week. */
const REBOOT_DAYS = 15;
export const FILLING = 0.8;
const FULL = 0.9;

type Findings = Iterable<Finding>;

export const problem = (text: string, advice: string): Finding => ({ severity: "problem", text, advice });
export const warning = (text: string, advice: string): Finding => ({ severity: "warning", text, advice });

export const see = (section: string): string => `See docs/troubleshooting.md#${section}.`;

const FINISH = "Run `pulumi up` to its end.";
const PUT_BACK = "Run `pulumi up --refresh`, which puts it back.";
const NODE_DOWN = `Look at the server in the Hetzner console, and start or replace it. ${see("a-node-is-down")}`;

export const unreachable = (where: string): Finding =>
  problem(
    `the Kubernetes API is unreachable at ${where}`,
    `Check that access.apiCidrs holds this machine's address, and that the control plane runs. ${see("the-api-does-not-answer")}`,
  );

function* ofNode(node: NodeReport, wanted: string): Findings {
  const { name, planned, registered, ready, version, unsettled, autoscaled } = node;
  if (!planned && autoscaled) {
    yield problem(`node ${name} is of an autoscaled group that a run which has not ended adds or removes`, FINISH);
  } else if (!planned) {
    yield problem(`node ${name} is registered, but is not one of the stack's`, see("a-node-is-not-one-of-the-stacks"));
  }
  if (unsettled === "joining" && !ready) {
    const phase = registered ? "it has registered, but is not Ready" : "its server exists, but has not registered";
    yield problem(
      `node ${name} has not joined: ${phase}`,
      `${FINISH} It says what is known. ${see("a-node-does-not-join")}`,
    );
  } else if (unsettled && (ready || !registered)) {
    yield problem(`node ${name} is being added or removed by a run that has not ended`, FINISH);
  } else if (!registered) yield problem(`node ${name} is missing from the cluster`, NODE_DOWN);
  else if (!ready) yield problem(`node ${name} is not Ready`, NODE_DOWN);
  if (version && version !== wanted) yield problem(`node ${name} runs k3s ${version}, not ${wanted}`, FINISH);
}

/** Such a node is the autoscaler's to replace, so it holds up no deployment. */
function* ofPassingNode({ name, autoscaled }: NodeReport): Findings {
  if (autoscaled?.state !== "stuck") return;
  yield warning(
    `the autoscaled node ${name} has been down for over half an hour, and has not been removed`,
    "Its server may still bill. See docs/autoscaling.md#a-node-does-not-go.",
  );
}

function* ofFleet({ nodes, versions: { k3s }, etcd }: ClusterReport): Findings {
  if (!k3s || !etcd) return;
  for (const node of nodes) {
    const isPassing = node.autoscaled && node.autoscaled.state !== "in service";
    yield* isPassing ? ofPassingNode(node) : ofNode(node, k3s.wanted);
  }
  const members = `${etcd.healthy} of ${etcd.members} members are healthy`;
  const advice = `Bring the control plane's nodes back before you change anything else. ${see("a-node-is-down")}`;
  if (!etcd.quorum) yield problem(`etcd has no quorum: ${members}`, advice);
  else if (etcd.healthy < etcd.members) yield problem(`etcd is degraded: ${members}`, advice);
  if (!etcd.readyz) yield problem("etcd fails the API server's check /readyz/etcd", advice);
}

function* ofWorkloads({ versions: { longhorn }, workloads, addOns = [] }: ClusterReport): Findings {
  const [running = "no known version"] = longhorn?.running ?? [];
  if (longhorn && running !== longhorn.wanted)
    yield problem(`Longhorn runs ${running}, not ${longhorn.wanted}`, FINISH);
  for (const namespace of NAMESPACES.filter((name) => longhorn ?? name !== LONGHORN_NAMESPACE)) {
    if (!workloads.some((one) => one.namespace === namespace))
      yield problem(`namespace ${namespace} has no workloads`, PUT_BACK);
  }
  for (const { namespace = "", workloads: planned } of addOns) {
    for (const { kind, name, state } of planned) {
      if (state === "missing") yield problem(`${kind} ${namespace}/${name} is missing`, PUT_BACK);
    }
  }
  for (const { kind, namespace, name, ready, wanted, trouble } of workloads) {
    const advice = `${trouble ? `Of its pod: ${trouble.reason.replace(/\.$/, "")}. ` : ""}${see("a-workload-does-not-start")}`;
    // The second replica of CoreDNS has nowhere to go while one of two nodes is drained.
    const found = namespace === K3S_NAMESPACE && ready > 0 ? warning : problem;
    if (ready < wanted) yield found(`${kind} ${namespace}/${name} has ${ready} of ${wanted} replicas ready`, advice);
    else if (trouble?.stuck) yield found(`${kind} ${namespace}/${name} has a new pod that does not start`, advice);
  }
}

/** Longhorn's volumes, and the claims of other classes that workloads mount. */
export const allVolumes = ({ volumes, workloads }: ClusterReport): Volume[] => [
  ...new Map([...workloads.flatMap((one) => one.volumes), ...volumes].map((volume) => [volume.name, volume])).values(),
];

export const isOfUser = ({ name }: Pick<Volume, "name">): boolean => isUserNamespace(name.split("/")[0]);

function* ofVolumes({ volumes }: ClusterReport): Findings {
  const rebuild = `Longhorn rebuilds it if each replica has a storage node with room. ${see("a-volume-lacks-a-replica")}`;
  for (const { name, robustness, replicas } of volumes) {
    if (robustness === "faulted") {
      yield problem(
        `volume ${name} is faulted`,
        `Bring back a node that holds it, or restore it. ${see("a-volume-lacks-a-replica")}`,
      );
    } else if (robustness === "degraded") yield problem(`volume ${name} is degraded`, rebuild);
    else if (replicas && replicas.healthy < replicas.wanted) {
      yield problem(`volume ${name} has ${replicas.healthy} of ${replicas.wanted} replicas`, rebuild);
    }
  }
}

function* ifFull(what: string, use: Use | undefined, isOurs: boolean, advice: string): Findings {
  const share = use ? shareOf(use) : 0;
  if (share >= FILLING)
    yield (share >= FULL && isOurs ? problem : warning)(`${what} is ${Math.floor(share * 100)}% full`, advice);
}

function* ofUse(cluster: ClusterReport): Findings {
  const more = see("a-disk-or-claim-is-full");
  for (const { name, usage } of cluster.nodes) {
    yield* ifFull(
      `a disk of node ${name}`,
      usage?.disk,
      cluster.etcd !== undefined,
      `Add storage nodes, or use larger ones. ${more}`,
    );
  }
  for (const volume of allVolumes(cluster)) {
    const [key] = Object.entries(CLAIMS).find(([, claim]) => volume.name === `${NAMESPACE}/${claim}`) ?? [];
    yield* ifFull(
      `claim ${volume.name}`,
      volume.use,
      key !== undefined,
      key ? `Raise storage.volumes.${key}. ${more}` : more,
    );
  }
}

/** What one user's own desktop does is only a warning, or any user could stop a deployment. */
function* ofUsers({ instances }: ClusterReport): Findings {
  const more = see("a-users-instance-is-stuck");
  for (const { name, reason, unplaced } of instances?.stuck ?? []) {
    const text = `instance ${name} is stuck: ${reason}`;
    yield unplaced ? problem(text, `Add nodes, or stop other instances. ${more}`) : warning(text, more);
  }
}

function* ofReboots({ reboots }: ClusterReport, now: Date): Findings {
  if (!reboots) return;
  const { lock, waiting, silent } = reboots;
  const more = "See docs/operations.md#when-reboots-do-not-happen.";
  const free = `Free the lock with \`${RELEASE_LOCK}\`. ${more}`;
  if (lock.state === "paused") yield warning("someone has paused the reboots", free);
  if (lock.state === "orphaned") yield warning(`no node can reboot: ${lock.node}, which is gone, holds the lock`, free);
  if (lock.state === "stuck")
    yield warning(`no node can reboot: ${lock.node} has held the lock for over an hour`, free);
  if (lock.state === "lost")
    yield warning(`no node can reboot: ${lock.node} has not come back from its reboot`, NODE_DOWN);
  for (const { node, since, heldBy } of waiting) {
    const isLate = now.getTime() - Date.parse(since) >= REBOOT_DAYS * DAY_MS;
    const text = `node ${node} has needed a security reboot for ${age(since, now)}`;
    if (heldBy)
      yield (isLate ? problem : warning)(
        `${text}, and waits because ${heldBy}`,
        `Mend that, and it reboots in the next window. ${more}`,
      );
    else if (isLate) yield problem(text, more);
  }
  for (const node of silent) {
    yield warning(
      `node ${node} does not check whether it needs a reboot`,
      `Read \`kubectl -n ${KURED.namespace} logs -l app=${KURED.name}\`. ${more}`,
    );
  }
}

export function* clusterFindings(cluster: ClusterReport, now: Date): Findings {
  for (const findings of [ofFleet, ofWorkloads, ofVolumes, ofUse, ofUsers]) yield* findings(cluster);
  yield* ofReboots(cluster, now);
}

export function* tenantFindings(room: TenantRoom | undefined): Findings {
  const shortage = tenantShortage(room);
  if (shortage)
    yield warning(shortage, "Run `pulumi up`, which prepares more. See docs/app-settings.md#when-they-run-low.");
}

/** A pending certificate is no problem: the edge serves its own until Let's Encrypt has issued it. */
export function* certificateFindings(certificates: CertificateReport[]): Findings {
  const advice = see("a-certificate-is-near-its-end");
  for (const { name, state, notAfter, daysLeft } of certificates) {
    if (state === "missing" || state === "unreadable") yield problem(`certificate ${name} is ${state}`, PUT_BACK);
    if (notAfter === null || daysLeft === null || daysLeft >= CERTIFICATE_DAYS) continue;
    yield problem(`certificate ${name} ${daysLeft < 0 ? "expired" : "expires"} on ${notAfter.slice(0, 10)}`, advice);
  }
}
