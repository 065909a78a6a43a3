/** What the fleet holds, from the stack's outputs before and after. */
import { capacityOutput, describeRoom } from "../../plan/capacity/output";
import type { Block } from "./markup";
import { at, type Preview } from "./preview";

const KINDS = { users: "Users", liteInstances: "Lite instances", desktops: "Desktops" };

export function capacitySection({ before, after }: Preview["outputs"]): Block[] {
  const [old, next] = [before, after].map((outputs) => capacityOutput.safeParse(at(outputs, "capacity")).data);
  if (!next) return [];
  const blocks: Block[] = [{ heading: "Capacity" }, { paragraph: describeRoom(next) }];
  if (!old) return blocks;
  const rows = (Object.keys(KINDS) as (keyof typeof KINDS)[]).flatMap((kind) => {
    const [was, is] = [old, next].map(({ wanted, more }) => `${wanted[kind] ?? 0} + ${more[kind] ?? 0}`);
    return was && is && was !== is ? [[KINDS[kind], was, is]] : [];
  });
  return rows.length > 0 ? [...blocks, { header: ["Asked for + room for more", "Before", "After"], rows }] : blocks;
}
