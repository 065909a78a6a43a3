/** What happens to the autoscaled pools. Their servers are in no state, so the engine has no step for them. */
import { autoscaledOutput, type AutoscaledOutput } from "../../plan/fleet/groups";
import { at } from "./preview";

type Pool = AutoscaledOutput[number];

const poolsIn = (outputs: unknown): Pool[] => autoscaledOutput.catch([]).parse(at(outputs, "autoscaled"));
const sizeOf = ({ min, max }: Pool): string => `${min} to ${max} nodes`;

function describe(old: Pool | undefined, next: Pool | undefined): string[] {
  if (!next) return ["its autoscaled nodes are drained and deleted"];
  if (!old) return [`new, with ${sizeOf(next)}`];
  const isRolled = old.groups.some((group) => !next.groups.includes(group));
  return [
    ...(sizeOf(old) === sizeOf(next) ? [] : [`${sizeOf(old)} → ${sizeOf(next)}`]),
    ...(isRolled ? ["its nodes of the old type, image, location or generation are drained and deleted"] : []),
  ];
}

export function poolChanges(before: unknown, after: unknown): { pool: string; change: string }[] {
  const [old, next] = [poolsIn(before), poolsIn(after)];
  return [...new Set([...old, ...next].map(({ pool }) => pool))].flatMap((pool) => {
    const find = (all: Pool[]) => all.find((one) => one.pool === pool);
    const change = describe(find(old), find(next)).join("; ");
    return change ? { pool, change } : [];
  });
}
