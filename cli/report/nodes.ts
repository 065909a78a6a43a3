/** What happens to each server, from what the engine does to it, to its Member and to Hosts. */
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { LABELS } from "../../plan/names/labels";
import { at, textAt, type EngineStep, type Preview } from "./preview";

export interface Server {
  name: string;
  pool: string;
  serverType: string;
  location: string;
}

export interface NodeChange extends Server {
  fate: "stays" | "joins" | "leaves" | "replaced";
  /** The server that takes its slot. */
  successor?: Server;
  /** What is done to a node that stays. */
  work: string[];
}

const described = { name: z.string(), serverType: z.string(), location: z.string() };
const serverInputs = z
  .object({ ...described, labels: z.record(z.string(), z.string()) })
  .transform(({ labels, ...server }) => ({ ...server, pool: labels[LABELS.pool] ?? labels[LABELS.role] ?? "other" }));
const exportedNodes = z.array(z.object({ ...described, pool: z.string() })).catch([]);
const hostsInputs = z.object({ nodes: z.array(z.object({ name: z.string() })), revisions: z.array(z.string()) });

/** A node's name ends in a hash of its hardware, and the rest names its slot. */
const slotOf = ({ name }: Server): string => name.replace(/-[0-9a-f]{5}$/, "");

const memberOf = (steps: EngineStep[], node: string): EngineStep | undefined =>
  steps.find(({ kind, old }) => kind === "Member" && textAt(old?.inputs, "server", "name") === node);

export const holdsReplicas = (steps: EngineStep[], node: string): boolean =>
  at(memberOf(steps, node)?.old?.inputs, "labels", LABELS.storage) === "true";

function memberWork(member: EngineStep | undefined): string[] {
  if (member?.action === "replace") return ["drained and removed from the cluster"];
  if (member?.action !== "update") return [];
  const [before, after] = [member.old?.inputs, member.new?.inputs];
  const changed = (key: string): boolean => !isDeepStrictEqual(at(before, key), at(after, key));
  const scheduling = at(after, "cordon") ? "cordoned" : "takes pods again";
  return [
    ...(changed("drain") && at(after, "drain") ? ["drained"] : changed("cordon") ? [scheduling] : []),
    ...(changed("labels") ? ["new labels"] : []),
    ...(changed("taints") ? ["new taints"] : []),
  ];
}

function hostRevisions(inputs: unknown): Map<string, string | undefined> {
  const { data } = hostsInputs.safeParse(inputs);
  return new Map(data?.nodes.map(({ name }, i) => [name, data.revisions[i]]));
}

function hostWork(hosts: EngineStep | undefined): (node: string) => string[] {
  const [before, after] = [hostRevisions(hosts?.old?.inputs), hostRevisions(hosts?.new?.inputs)];
  const isUpgrade = at(hosts?.old?.inputs, "host", "k3s") !== at(hosts?.new?.inputs, "host", "k3s");
  return (node) =>
    before.has(node) && after.has(node) && before.get(node) !== after.get(node)
      ? [isUpgrade ? "k3s upgrade" : "host update"]
      : [];
}

/** One entry for each server. A server that replaces another is listed as that one's `successor` instead. */
export function nodeChanges({ steps, outputs }: Preview): NodeChange[] {
  const servers = (side: "old" | "new", ...actions: EngineStep["action"][]): Server[] =>
    steps
      .filter(({ kind, action }) => kind === "Server" && actions.includes(action))
      .flatMap((step) => serverInputs.safeParse(step[side]?.inputs).data ?? []);
  const going = servers("old", "delete", "replace");
  const coming = servers("new", "create", "replace");
  // A preview in one document has no step for a server that stays the same.
  const known = [...exportedNodes.parse(at(outputs.before, "nodes")), ...servers("new", "same", "update")];
  const staying = new Map(known.map((server) => [server.name, server]));
  for (const { name } of [...going, ...coming]) staying.delete(name);

  const onHost = hostWork(steps.find(({ kind }) => kind === "Hosts"));
  const changes: NodeChange[] = [
    ...[...staying.values()].map((server): NodeChange => {
      const work = [...memberWork(memberOf(steps, server.name)), ...onHost(server.name)];
      return { ...server, fate: "stays", work };
    }),
    ...going.map((server): NodeChange => {
      const successor = coming.find((other) => slotOf(other) === slotOf(server));
      return { ...server, fate: successor ? "replaced" : "leaves", successor, work: [] };
    }),
    ...coming
      .filter((server) => !going.some((other) => slotOf(other) === slotOf(server)))
      .map((server): NodeChange => ({ ...server, fate: "joins", work: [] })),
  ];
  return changes.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

export const isTouched = ({ fate, work }: NodeChange): boolean => fate !== "stays" || work.length > 0;
