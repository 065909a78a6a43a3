/** What kured is doing, and which nodes wait for it. */
import type { V1DaemonSet, V1Node } from "@kubernetes/client-node";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { readLock, readNote, readyChangedAt } from "../../plan/live/reboots";
import { KURED } from "../../plan/names/reboots";
import type { Reboots } from "./observation";

/** A node checks itself each minute, once it has pulled kured's image. */
const FIRST_CHECK_MS = 15 * 60_000;

export function rebootsOf(daemonSets: V1DaemonSet[], nodes: V1Node[], now: number): Reboots | undefined {
  const kured = daemonSets.find((one) => one.metadata?.namespace === KURED.namespace && nameOf(one) === KURED.name);
  if (!kured) return undefined;
  // Earlier releases ran kured without the check.
  const checks = kured.spec?.template.spec?.containers[0]?.args?.some((arg) =>
    arg.startsWith("--reboot-sentinel-command"),
  );
  const isOverdue = (node: V1Node) =>
    isReady(node) && node.status?.nodeInfo?.bootID && now - readyChangedAt(node) > FIRST_CHECK_MS && !readNote(node);
  return {
    lock: readLock(kured, nodes, now),
    waiting: nodes.flatMap((node) => {
      const { since, heldBy } = readNote(node) ?? {};
      return since ? [{ node: nameOf(node), since, heldBy }] : [];
    }),
    silent: checks ? nodes.filter(isOverdue).map(nameOf) : [],
  };
}
