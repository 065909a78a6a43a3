/** Writes to a new volume of each class that ClawManager uses, and reads it back. */
import { randomUUID } from "node:crypto";
import type { V1Node } from "@kubernetes/client-node";
import { describeError } from "../../operations/base/wait";
import { notOnNodeOf } from "../../plan/kubernetes/affinity";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { toleratesAll } from "../../plan/kubernetes/tolerations";
import { CLAIMS, PODS } from "../../plan/names/clawmanager";
import { failed, passed, unchecked, type Check, type Outcome } from "./check";
import type { Lab, Probe } from "./lab";
import { MOUNT } from "./pods";
import { placementOf, podSpecOf, type ClusterSnapshot, type Placement } from "./snapshot";

const [SINGLE, SHARED] = ["ReadWriteOnce", "ReadWriteMany"];
const WRITE = `echo "$2" | dd of="${MOUNT}/$1" conv=fsync`;
const READ = `cat "${MOUNT}/$1"`;
/** An NFS client may go by what it has cached for some seconds. */
const READS = { tries: 5, pauseSeconds: 2 };

interface Use {
  className: string;
  mode: string;
  /** Of a workload that has a volume of this class. */
  placement: Placement;
}

function usesOf(snapshot: ClusterSnapshot): Use[] {
  const runtime = placementOf(podSpecOf(snapshot, PODS.openclaw));
  const specs = snapshot.deployments.map(({ spec }) => spec?.template.spec);
  const ours = snapshot.claims.filter((claim) => Object.values<string>(CLAIMS).includes(nameOf(claim)));
  const claimed = ours.map((claim) => {
    const [mode = SINGLE] = claim.spec?.accessModes ?? [];
    const user = specs.find((spec) => spec?.volumes?.some((v) => v.persistentVolumeClaim?.claimName === nameOf(claim)));
    const placement = mode === SHARED ? runtime : placementOf(user);
    return { className: claim.spec?.storageClassName ?? "", mode, placement };
  });
  // Users' instances get this class even when no claim of the platform has it.
  const instances = (podSpecOf(snapshot, PODS.app)?.containers ?? [])
    .flatMap(({ env = [] }) => env.filter(({ name }) => name === "K8S_INSTANCE_STORAGE_CLASS"))
    .map(({ value = "" }) => ({ className: value, mode: SINGLE, placement: runtime }));
  const distinct = new Map([...instances, ...claimed].map((use) => [`${use.className} ${use.mode}`, use]));
  return [...distinct.values()];
}

function admits(node: V1Node, { nodeSelector = {}, tolerations = [] }: Placement): boolean {
  const { unschedulable, taints = [] } = node.spec ?? {};
  return (
    isReady(node) &&
    !unschedulable &&
    Object.entries(nodeSelector).every(([key, value]) => node.metadata?.labels?.[key] === value) &&
    toleratesAll(tolerations, taints)
  );
}

/** Why a claim of this class would take a volume that someone has prepared, if it would. */
function takesAnothers({ classes, volumes }: ClusterSnapshot, className: string): string | undefined {
  if (classes.find((one) => nameOf(one) === className)?.provisioner === "kubernetes.io/no-provisioner")
    return "The class makes no volumes, so a claim would use up one of yours.";
  const free = volumes.find(({ spec }) => spec?.storageClassName === className && !spec.claimRef);
  return free && `A claim would take the volume ${nameOf(free)}, which is not ours.`;
}

async function passOn(lab: Lab, writer: Probe, reader: Probe): Promise<void> {
  const [file, text] = [randomUUID(), randomUUID()];
  await writer.run(WRITE, file, text);
  for (let tries = 1; ; tries++) {
    const read = await reader.run(READ, file).catch(describeError);
    if (read.trim() === text) return;
    if (tries === READS.tries)
      throw new Error(`What was written on ${writer.node} is not read on ${reader.node}: ${read.trim() || "empty"}.`);
    await lab.pause(READS.pauseSeconds);
  }
}

/** @returns the outcome on one node and, for a shared class, the one across two */
async function tryUse(lab: Lab, snapshot: ClusterSnapshot, use: Use, claim: string): Promise<[Outcome, Outcome]> {
  const { className, mode, placement } = use;
  const without = (first: Outcome): [Outcome, Outcome] => [first, unchecked("It was not shown to work on one node.")];
  if (!snapshot.classes.some((one) => nameOf(one) === className)) return without(failed("There is no such class."));
  const obstacle = takesAnothers(snapshot, className);
  if (obstacle) return without(unchecked(obstacle));

  const isShared = mode === SHARED;
  const start = (name: string) =>
    lab.start({
      name: `${claim}-${name}`,
      labels: { app: claim },
      spec: { ...placement, affinity: notOnNodeOf(claim) },
      claim,
      // As the app and the runtimes do. The kubelet gives no other user a shared volume.
      root: isShared ? { capabilities: ["DAC_OVERRIDE"] } : undefined,
    });
  const hasTwo = isShared && snapshot.nodes.filter((node) => admits(node, placement)).length > 1;
  let first: Probe;
  let second: Promise<Probe | string> | undefined;
  try {
    await lab.claim(claim, className, mode);
    const starting = start("a");
    second = hasTwo ? start("b").catch(describeError) : undefined;
    first = await starting.finally(() => second);
    await passOn(lab, first, first);
  } catch (error) {
    return without(failed(describeError(error)));
  }
  const alone = passed(`A new volume on ${first.node} gives back what was written.`);
  const other = await second;
  if (other === undefined) return [alone, unchecked("Only one node can run agents.")];
  if (typeof other === "string") return [alone, failed(other)];
  try {
    await passOn(lab, first, other);
    await passOn(lab, other, first);
    return [alone, passed(`${first.node} and ${other.node} each read what the other wrote.`)];
  } catch (error) {
    return [alone, failed(describeError(error))];
  }
}

export async function checkStorage(lab: Lab, snapshot: ClusterSnapshot): Promise<Check[]> {
  const uses = usesOf(snapshot);
  const checks = await Promise.all(
    uses.map(async (use, index) => {
      const [alone, across] = await tryUse(lab, snapshot, use, `volume-${index}`);
      if (use.mode !== SHARED) return [{ name: `storage ${use.className}`, ...alone }];
      const name = `shared storage ${use.className}`;
      return [
        { name, ...alone },
        { name: `${name} from two nodes`, ...across },
      ];
    }),
  );
  const lacksShared = !uses.some(({ mode }) => mode === SHARED);
  const missing = lacksShared ? [{ name: "shared storage", ...failed(`There is no claim ${CLAIMS.workspaces}.`) }] : [];
  return [...checks.flat(), ...missing];
}
