/** Tries the network from two pods that the policies take for agents: a Lite one and a Pro one. */
import { randomInt } from "node:crypto";
import { describeError } from "../../operations/base/wait";
import { NAMESPACE, PODS, SERVICES } from "../../plan/names/clawmanager";
import { failed, named, passed, some, unchecked, type Check, type Outcome } from "./check";
import type { Lab, Probe } from "./lab";
import { placementOf, podSpecOf, type ClusterSnapshot } from "./snapshot";
import type { Stack } from "./stack";
import {
  addressOf,
  dataGroup,
  dial,
  longhornGroup,
  metadataGroup,
  neededGroup,
  nodeGroup,
  type Group,
  type Target,
} from "./targets";
import { startWitnesses, trustReadiness } from "./witnesses";

/** Policies take some seconds to hold for a new pod, in either direction. So the last of several rounds counts. */
const ROUNDS = { most: 8, cleanInARow: 2, pauseSeconds: 3 };

const NEEDS = "agents reach ClawManager";
const FENCES = ["data closed", "Longhorn closed", "nodes closed", "metadata closed"] as const;
export const AGENT_CHECKS = ["DNS", NEEDS, ...FENCES];

interface Agent {
  kind: "Lite" | "Pro";
  probe: Probe;
}

/** An agent, and the addresses that it reached in its last round. */
type Tried = Agent & { open: Set<string> };

const show = (target: Target): string => `${target.label} at ${addressOf(target)}`;

async function startAgents(lab: Lab, snapshot: ClusterSnapshot): Promise<Agent[]> {
  const spec = placementOf(podSpecOf(snapshot, PODS.openclaw));
  const starts = [
    // Only the label that the policies select. With the runtime's others, ClawManager would take it for one.
    lab.start({ name: "lite", namespace: NAMESPACE, labels: { app: PODS.openclaw }, spec }),
    lab.start({ name: "pro", labels: { app: "clawreef" }, spec }),
  ] as const;
  // Nothing may still be making a pod when the clean-up starts.
  await Promise.allSettled(starts);
  const [lite, pro] = await Promise.all(starts);
  return [
    { kind: "Lite", probe: lite },
    { kind: "Pro", probe: pro },
  ];
}

async function settle(lab: Lab, agent: Agent, needed: Target[], closed: Target[]): Promise<Tried> {
  for (let round = 1, clean = 0; ; round++) {
    const open = await dial(agent.probe, [...needed, ...closed]);
    const isOpen = (target: Target) => open.has(addressOf(target));
    clean = needed.every(isOpen) && !closed.some(isOpen) ? clean + 1 : 0;
    if (clean === ROUNDS.cleanInARow || round === ROUNDS.most) return { ...agent, open };
    await lab.pause(ROUNDS.pauseSeconds);
  }
}

async function checkDns(agents: Agent[], needed: Group): Promise<Outcome> {
  const name = `${SERVICES.gateway}.${NAMESPACE}.svc.cluster.local`;
  const address = needed.targets.find(({ label }) => label === SERVICES.gateway)?.host;
  if (!address) return unchecked(`There is no Service ${SERVICES.gateway} to look up.`);
  for (const { kind, probe } of agents) {
    const type = address.includes(":") ? "aaaa" : "a";
    const answer = await probe.run('nslookup -type="$1" "$2" 2>&1 || true', type, name).catch(describeError);
    const lines = answer.trim().split("\n");
    if (!lines.some((line) => line.split(/\s+/).includes(address)))
      return failed(`A ${kind} agent does not get ${address} for ${name}: ${lines.at(-1) ?? ""}`);
  }
  return passed("Agents find ClawManager by its name.");
}

function judgeNeeds(agents: Tried[], { targets, absent }: Group): Outcome {
  if (absent.length > 0) return failed(`There is no Service for ${some(absent)}.`);
  const misses = agents.flatMap(({ kind, open }) => {
    const missed = targets.filter((target) => !open.has(addressOf(target)));
    return missed.length > 0 ? `A ${kind} agent does not reach ${some(missed.map(show))}.` : [];
  });
  return misses.length > 0
    ? failed(misses.join(" "))
    : passed("Lite and Pro agents reach its API and the teams' Redis.");
}

function judgeFence(agents: Tried[], { targets, absent }: Group, doubts: Map<Target, string>): Outcome {
  const breaches = agents.flatMap((agent) => {
    const reached = targets.filter((target) => agent.open.has(addressOf(target)));
    return reached.length > 0 ? `A ${agent.kind} agent reaches ${some(reached.map(show))}.` : [];
  });
  if (breaches.length > 0) return failed(breaches.join(" "));
  const mute = agents.find(({ open }) => open.size === 0);
  if (mute) return unchecked(`The ${mute.kind} agent reaches nothing at all, so a refusal proves nothing.`);
  if (absent.length > 0) return unchecked(`A refusal proves nothing for what is not ready: ${some(absent)}.`);
  for (const target of targets) {
    const doubt = doubts.get(target);
    if (doubt !== undefined) return unchecked(`A refusal proves nothing for ${show(target)}: ${doubt}.`);
  }
  const live = targets.filter(({ extra }) => !extra).map(({ label }) => label);
  return passed(`Agents cannot connect to ${some(live)}.`);
}

type Settings = Pick<Stack, "ownCluster" | "metadataAddress">;

/** Each is a group to try, or the reason why there is none. */
function closedGroups(
  { ownCluster, metadataAddress }: Settings,
  snapshot: ClusterSnapshot,
  agents: Agent[],
  port: number,
) {
  const notOurs = "clawfleet sets no rules on the nodes of your own cluster.";
  const agentsNodes = agents.map(({ probe }) => probe.node);
  return {
    "data closed": dataGroup(snapshot),
    "Longhorn closed": ownCluster?.longhorn === false ? "The stack has no Longhorn." : longhornGroup(snapshot),
    "nodes closed": ownCluster ? notOurs : nodeGroup(snapshot, port),
    "metadata closed": ownCluster ? notOurs : metadataGroup(metadataAddress, agentsNodes),
  } satisfies Record<(typeof FENCES)[number], Group | string>;
}

async function tryAgents(lab: Lab, snapshot: ClusterSnapshot, stack: Settings): Promise<Check[]> {
  // Below the node ports and the kernel's own, and by chance, so that two runs do not meet.
  const port = randomInt(21_000, 30_000);
  const watching = stack.ownCluster ? Promise.resolve(trustReadiness) : startWitnesses(lab, snapshot, port);
  const agents = await startAgents(lab, snapshot).finally(() => watching);
  const [needed, groups] = [neededGroup(snapshot), Object.entries(closedGroups(stack, snapshot, agents, port))];
  const fenced = groups.flatMap(([, group]) => (typeof group === "string" ? [] : group.targets));
  const doubts = await (await watching)(fenced.filter(({ extra }) => !extra));
  const tried = await Promise.all(agents.map((agent) => settle(lab, agent, needed.targets, fenced)));
  return [
    ...named({ DNS: await checkDns(agents, needed), [NEEDS]: judgeNeeds(tried, needed) }),
    ...groups.map(([name, group]) => ({
      name,
      ...(typeof group === "string" ? unchecked(group) : judgeFence(tried, group, doubts)),
    })),
  ];
}

export function checkAgents(lab: Lab, snapshot: ClusterSnapshot, stack: Settings): Promise<Check[]> {
  return tryAgents(lab, snapshot, stack).catch((error: unknown) =>
    AGENT_CHECKS.map((name) => ({
      name,
      ...(name === NEEDS ? failed(describeError(error)) : unchecked("No pod could be run as an agent's.")),
    })),
  );
}
