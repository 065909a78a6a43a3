/** The servers that run etcd and the Kubernetes API. */
import { defaulted, flag, fromJson, integer, isRecord } from "../values";
import { servers } from "./fleet";
import { maxUnavailable } from "./max-unavailable";
import type { Rule } from "./rule";

const planeSize = integer(1, 7);

export const controlPlane = defaulted({
  count: planeSize.optional().describe("How many servers run etcd and the API: 1, 3, 5 or 7. By default 1."),
  ...servers,
  // The default does not depend on the pools, because adding a pool must change nothing about these nodes.
  schedulable: flag.default(true).describe("Whether workloads may run on these nodes."),
  storage: flag.optional().describe("Whether these nodes hold volume replicas; by default as schedulable."),
  maxUnavailable: maxUnavailable.describe("It can only be 1: these nodes are updated and removed one at a time."),
})
  .transform(({ count, ...plane }) => ({
    ...plane,
    count: count ?? 1,
    ...(count === undefined && { countLeftOut: true }),
    storage: plane.storage ?? plane.schedulable,
  }))
  .describe("The servers that run Kubernetes itself.");

/** This reads the count as typed, so that it is reported even when another key of the section is malformed. */
const countIsOdd: Rule = (_valid, typed) => {
  const plane = fromJson(typed?.controlPlane);
  const count = planeSize.safeParse(isRecord(plane) && plane.count).data ?? 1;
  if (count % 2 === 1) return [];
  return [
    { key: "controlPlane.count", value: count, fix: `but etcd needs an odd number; use ${count - 1} or ${count + 1}` },
  ];
};

export const CONTROL_PLANE_RULES: Rule[] = [countIsOdd];
