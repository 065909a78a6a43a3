/**
 * Refuses edits that a running server cannot take. It goes by what Hetzner has, since a failed `up` can leave state
 * stale.
 */
import type { Problem } from "../../config/values/problems";
import { LABELS } from "../names/labels";
import type { FleetPlan } from ".";
import type { NodePlan } from "./nodes";
import type { LiveFleet } from "./project";

function* nodeProblems(node: NodePlan, live: LiveFleet): Iterable<Problem> {
  const { key, name, volumeGib } = node;
  const labels = live.servers.find((server) => server.name === name)?.labels;
  if (!labels) return;
  const roll = `raise ${key}.generation as well, which replaces the nodes one at a time`;
  if (LABELS.private in labels !== node.private) {
    const fix = `but Hetzner would power its servers off to change their addresses; ${roll}`;
    yield { key: `${key}.private`, value: node.private, fix };
  }
  const value = volumeGib && `${volumeGib}Gi`;
  const size = live.volumesGib?.[name] ?? 0;
  if (LABELS.volume in labels !== (volumeGib !== undefined)) {
    const fix = `but its nodes keep Longhorn's data on ${volumeGib ? "their root disks" : "volumes"}; ${roll}`;
    yield { key: `${key}.volume`, value, fix };
  } else if (volumeGib && volumeGib < size) {
    yield { key: `${key}.volume`, value, fix: `but a volume only grows; use ${size}Gi or more, or ${roll}` };
  }
}

export function serverEditProblems({ nodes, gateway }: FleetPlan, live: LiveFleet): Problem[] {
  const problems = nodes.flatMap((node) => [...nodeProblems(node, live)]);
  const behind = nodes.find((node) => node.private);
  if (behind && gateway && !(LABELS.nat in gateway.serverLabels)) {
    const fix = "but the gateway is from a release without NAT; raise access.gateway.generation as well";
    problems.push({ key: `${behind.key}.private`, value: true, fix });
  }
  return [...new Map(problems.map((problem) => [problem.key, problem])).values()];
}
