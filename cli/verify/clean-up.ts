/** Removes what a run has made: this one, or an earlier one that was killed. */
import type { V1PersistentVolume } from "@kubernetes/client-node";
import { commandLine } from "../../config/environment/invocation";
import { waitFor } from "../../operations/base/wait";
import { ifExists, type Kube } from "../../operations/kubernetes/client";
import { deleteLonghorn, listLonghorn } from "../../operations/longhorn/client";
import { nameOf } from "../../plan/kubernetes/objects";
import { NAMESPACE } from "../../plan/names/clawmanager";
import { some } from "./check";
import { isRunName } from "./lab";
import { RUN_LABEL } from "./pods";
import { WITNESS_NAMESPACE } from "./witnesses";

const PULSE = "clawfleet/pulse";
const PULSE_SECONDS = 3;
const SILENCE_SECONDS = 15;
const PROVISION_SECONDS = 30;
const REMOVAL_SECONDS = 180;

/** Shows other runs that this one lives, until the function that it returns is called. */
export function keepAlive({ core }: Kube, name: string): () => void {
  const timer = setInterval(() => {
    const body = { metadata: { annotations: { [PULSE]: new Date().toISOString() } } };
    core.patchNamespace({ name, body }).catch(() => undefined);
  }, PULSE_SECONDS * 1000);
  return () => clearInterval(timer);
}

/** A provisioner names a volume after its claim. Any other was there before, and holds someone's data. */
const wasMadeForItsClaim = (volume: V1PersistentVolume): boolean =>
  nameOf(volume).endsWith(`-${volume.spec?.claimRef?.uid ?? "?"}`);

async function volumesOfRuns({ core }: Kube) {
  return (await core.listPersistentVolume()).items.filter(wasMadeForItsClaim).flatMap((volume) => {
    const run = volume.spec?.claimRef?.namespace ?? "";
    return isRunName(run) ? { run, name: nameOf(volume), policy: volume.spec?.persistentVolumeReclaimPolicy } : [];
  });
}

/** The other runs that have left something and show no sign of life. No clocks are compared, since they may differ. */
export async function deadRuns(kube: Kube, own: string, pause: (seconds: number) => Promise<void>): Promise<string[]> {
  const pulses = async () => {
    const { items } = await kube.core.listNamespace({ labelSelector: RUN_LABEL });
    return new Map(items.map((namespace) => [nameOf(namespace), namespace.metadata?.annotations?.[PULSE] ?? ""]));
  };
  const volumes = await volumesOfRuns(kube);
  const before = await pulses();
  const others = [...new Set([...before.keys(), ...volumes.map(({ run }) => run)])].filter(
    (name) => isRunName(name) && name !== own,
  );
  if (others.some((name) => before.has(name))) await pause(SILENCE_SECONDS);
  const after = await pulses();
  return others.filter((name) => after.get(name) === before.get(name));
}

/** A volume that appeared after its claim had gone would be missed. @returns the names that the volumes get */
async function letProvisioningEnd({ core }: Kube, namespace: string): Promise<string[]> {
  let names: string[] = [];
  await waitFor({ goal: "its claims", seconds: PROVISION_SECONDS, advice: "" }, async () => {
    const { items } = await core.listNamespacedPersistentVolumeClaim({ namespace });
    names = items.map(({ metadata }) => `pvc-${metadata?.uid ?? ""}`);
    const isUnderWay = items.some(
      ({ metadata, spec }) => !spec?.volumeName && metadata?.annotations?.["volume.kubernetes.io/storage-provisioner"],
    );
    return isUnderWay ? "one is being made" : undefined;
  }).catch(() => undefined);
  return names;
}

export async function removeRun(kube: Kube, run: string, seconds = REMOVAL_SECONDS): Promise<void> {
  const { core } = kube;
  const labelSelector = `${RUN_LABEL}=${run}`;
  const volumeNames = new Set(await letProvisioningEnd(kube, run));
  const advice = `The next \`${commandLine("verify")}\` tries again.`;
  await waitFor({ goal: `the removal of ${run}`, seconds, advice }, async () => {
    const volumes = (await volumesOfRuns(kube)).filter((volume) => volume.run === run);
    for (const { name, policy } of volumes) {
      volumeNames.add(name);
      const body = { spec: { persistentVolumeReclaimPolicy: "Delete" } };
      if (policy !== "Delete") await ifExists(core.patchPersistentVolume({ name, body }));
    }
    const left = volumes.map(({ name }) => `the volume ${name}`);
    for (const namespace of [NAMESPACE, WITNESS_NAMESPACE, run]) {
      const { items } = await core.listNamespacedPod({ namespace, labelSelector });
      if (items.some(({ metadata }) => !metadata?.deletionTimestamp))
        await core.deleteCollectionNamespacedPod({ namespace, labelSelector });
      left.push(...items.map((pod) => `the pod ${namespace}/${nameOf(pod)}`));
    }
    const namespace = await ifExists(core.readNamespace({ name: run }));
    if (namespace && !namespace.metadata?.deletionTimestamp) await ifExists(core.deleteNamespace({ name: run }));
    if (namespace) left.push("its namespace");
    if (left.length > 0) return `still there: ${some(left)}`;

    // Longhorn may have made a volume that never got as far as a PersistentVolume.
    const stray = (await listLonghorn(kube, "volumes")).map(nameOf).filter((name) => volumeNames.has(name));
    for (const name of stray) await deleteLonghorn(kube, "volumes", name);
    return stray.length > 0 ? `Longhorn still has ${some(stray)}` : undefined;
  });
}
