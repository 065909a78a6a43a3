/** The stack files that the model moves between, and their plans. */
import fc from "fast-check";
import { SECTIONS, type Config } from "../../config/schema";
import { eachOf } from "../../config/values";
import { planBoot } from "../../plan/boot/user-data";
import { recordInvariants } from "../../plan/checks/invariants";
import { planFleet } from "../../plan/fleet";
import { emptyProject } from "../../plan/fleet/project";
import { planStorage } from "../../plan/services/workloads";
import { edited } from "../support/live";
import { sshKey } from "../support/problems";

const KEY = sshKey(1);
const own = (bucket: string, discardBuiltIn: boolean) => ({
  ...{ endpoint: "s3.example.com", accessKey: "key", secretKey: "secret-key" },
  ...{ bucket, discardBuiltIn },
});

/** Each key with the values that an edit may give it. */
const CHOICES: Record<string, unknown[]> = {
  "controlPlane.count": [1, 3],
  "controlPlane.generation": [1, 2],
  "nodes.control-1": [undefined, { replace: 1 }],
  "nodePools.workers.count": [1, 2],
  "nodePools.workers.generation": [1, 2],
  "nodePools.workers.labels": [undefined, { tier: "gold" }],
  "nodePools.workers.taints": [undefined, ["workers=only:NoSchedule"]],
  "nodePools.db": [undefined, { taints: ["db=only:NoSchedule"] }, { storage: false }, {}],
  "nodes.workers-1": [undefined, { replace: 1 }, { cordon: true }, { drain: true }],
  "access.sshKeys": [undefined, [KEY]],
  "storage.replicas": [undefined, 1, 1, 2],
  "storage.volumes.mysql": ["5Gi", "30Gi"],
  "release.k3s": ["v1.35.8+k3s1", "v1.35.9+k3s1", "v1.36.5+k3s1"],
  "release.longhorn": ["v1.12.0", "v1.12.1"],
  "release.images.app": ["v2026.9.11", "v2026.10.1"],
  "release.images.mysql": ["8.4.8", "8.4.9"],
  objectStorage: [undefined, undefined, own("one", true), own("one", false), own("two", true)],
};

/** Values by dotted keys. */
export type StackFile = Record<string, unknown>;

/** A pool whose nodes go several at a time. It has sequences of its own, since so many nodes make a run slow. */
const WIDE: Record<string, unknown[]> = {
  "nodePools.agents.count": [5, 2],
  "nodePools.agents.generation": [1, 2, 2],
  "nodePools.agents.maxUnavailable": ["60%", 2, 2, undefined],
};
export const WIDE_KEYS = [...Object.keys(WIDE), "access.sshKeys", "nodePools.workers.generation"];

const anyOf = (key: string) => fc.constantFrom(...(CHOICES[key] ?? WIDE[key] ?? []));

/** A few keys. A sequence that keeps to those edits each again and again, which is where faults are. */
export const someKeys: fc.Arbitrary<string[]> = fc.oneof(
  { weight: 4, arbitrary: fc.uniqueArray(fc.constantFrom(...Object.keys(CHOICES)), { minLength: 1, maxLength: 4 }) },
  // More often, those that delete what holds data.
  { weight: 1, arbitrary: fc.constant<string[]>(["nodePools.workers.generation", "nodePools.db"]) },
  { weight: 1, arbitrary: fc.constant<string[]>(["objectStorage"]) },
);

export const anEditOf = (keys: string[]): fc.Arbitrary<StackFile> =>
  fc.record(eachOf(keys, anyOf), { requiredKeys: keys.slice(0, 1) });

export const FIRST: StackFile = {
  ...eachOf(Object.keys(CHOICES), (key) => CHOICES[key]?.[0]),
  name: "model",
  timeouts: { joinSeconds: 20, drainSeconds: 20 },
};

export const FIRST_WIDE: StackFile = {
  ...FIRST,
  ...eachOf(Object.keys(WIDE), (key) => WIDE[key]?.[0]),
  "nodePools.agents.storage": false,
};

export const aFirstFile: fc.Arbitrary<StackFile> = fc
  .record({
    ...eachOf(["nodePools.workers.count", "nodePools.db", "storage.replicas", "objectStorage"], anyOf),
    // Seldom, since a run takes twice as long with them.
    "controlPlane.count": fc.constantFrom(1, 1, 1, 1, 3),
  })
  .map((chosen) => ({ ...FIRST, ...chosen }));

/** Remembers what a pure function gave, which is most of what makes thousands of runs quick. */
export function remembered<Args extends unknown[], T>(make: (...args: Args) => T, keyOf: (...args: Args) => unknown) {
  const known = new Map<string, T>();
  return (...args: Args): T => {
    const key = JSON.stringify(keyOf(...args));
    if (!known.has(key)) known.set(key, make(...args));
    return known.get(key) as T;
  };
}

const parseSection = remembered(
  (key: keyof Config, value: unknown): unknown => SECTIONS[key].parse(value),
  (...args) => args,
);

const project = emptyProject();

const planOnce = remembered(
  (file: StackFile) => {
    const settings = edited({}, file);
    const config = eachOf(Object.keys(SECTIONS) as (keyof Config)[], (key) =>
      parseSection(key, settings[key]),
    ) as Config;
    const fleet = planFleet(config, project.fleet);
    const { host } = planBoot(config, fleet, project);
    return { config, fleet, host, storage: planStorage(config), invariants: recordInvariants(config, fleet) };
  },
  (file) => file,
);
export type Planned = ReturnType<typeof planOnce>;

const plans = new WeakMap<StackFile, Planned>();

export function planFor(file: StackFile): Planned {
  const planned = plans.get(file) ?? planOnce(file);
  plans.set(file, planned);
  return planned;
}

export const planeOf = ({ fleet }: Pick<Planned, "fleet">): string[] =>
  fleet.nodes.flatMap(({ name, role }) => (role === "server" ? name : []));
