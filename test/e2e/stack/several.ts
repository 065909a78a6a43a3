import { expect } from "chai";
import type { ClusterEvent } from "../../../sandbox/cluster/model/journal";

type Kind = ClusterEvent["kind"];

/** Each of these nodes was out of service once, from `begins` to `ends`: the first alone, and then two together. */
export function expectTwoAtATime(events: ClusterEvent[], nodes: string[], begins: Kind, ends: Kind): void {
  const story = events.filter(({ name, kind }) => nodes.includes(name) && [begins, ends].includes(kind));
  const told = story.map(({ kind, name }) => `${kind} ${name}`).join("\n");
  let out = 0;
  const counts = story.map(({ kind }) => (out += kind === begins ? 1 : -1));
  expect(counts, told).to.have.length(2 * nodes.length);
  expect(counts.slice(0, 2), told).to.deep.equal([1, 0]);
  expect(Math.max(...counts), told).to.equal(2);
}
