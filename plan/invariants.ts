/** What an existing stack cannot change, as a record that the next run is compared with. */
import { createHash } from "node:crypto";
import type { Problem } from "../config/problems";
import { isOlder } from "../config/release";
import type { Config } from "../config/schema";
import type { FleetPlan } from "./fleet";
import { deployed } from "./workloads";

/** Kept in released stacks' state: fields may be added, as optional ones, but never renamed. */
export interface Invariants {
  /** Values by config key. */
  fixed: Record<string, string>;
  zone: string;
  longhorn: string;
  volumesGib: Record<string, number>;
  discardBuiltInStore: boolean;
  /** What a server was given at its first boot, by its name. */
  servers: Record<string, { key: string; storage: boolean; k3s: string; sshKeys: string }>;
}

export function recordInvariants(config: Config, fleet: FleetPlan): Invariants {
  const { network, nodes, gateway } = fleet;
  const sshKeys = createHash("sha256").update(fleet.sshKeys.join("\n")).digest("hex").slice(0, 12);
  const servers: Invariants["servers"] = {};
  for (const { name, key, storage } of nodes) servers[name] = { key, storage, k3s: config.release.k3s, sshKeys };
  if (gateway) servers[gateway.name] = { key: gateway.key, storage: false, k3s: "", sshKeys };
  return {
    fixed: {
      name: fleet.name,
      "network.cidr": network.cidr,
      "network.podCidr": network.podCidr,
      "network.serviceCidr": network.serviceCidr,
      "loadBalancers.location": fleet.balancers.location,
    },
    zone: network.zone,
    longhorn: config.release.longhorn,
    volumesGib: Object.fromEntries(deployed(config, config.storage.volumes)),
    discardBuiltInStore: config.objectStorage?.discardBuiltIn ?? false,
    servers,
  };
}

const OR_START_OVER = "or make a new stack with the new value";

function* serverViolations(old: Invariants, next: Invariants): Iterable<Problem> {
  for (const [name, now] of Object.entries(next.servers)) {
    const was = old.servers[name];
    if (!was) continue;
    const roll = `raise ${now.key}.generation as well, which replaces those servers one at a time`;
    if (was.storage && !now.storage) {
      yield { key: `${now.key}.storage`, value: false, fix: `but its nodes hold volume data; ${roll}` };
    }
    if (was.k3s !== now.k3s) {
      yield { key: "release.k3s", value: now.k3s, fix: `but running nodes keep ${was.k3s}; ${roll}` };
    }
    if (was.sshKeys !== now.sshKeys) {
      yield { key: "access.sshKeys", value: "changed", fix: `but running servers keep their keys; ${roll}` };
    }
  }
}

function* violations(old: Invariants, next: Invariants): Iterable<Problem> {
  for (const [key, was] of Object.entries(old.fixed)) {
    const value = next.fixed[key];
    if (value !== was)
      yield { key, value, fix: `but it cannot change once deployed; set it to ${was}, ${OR_START_OVER}` };
  }
  if (old.zone !== next.zone) {
    const fix = `but the network is in ${old.zone} for good; use locations there, ${OR_START_OVER}`;
    yield { key: "controlPlane.locations", value: `in ${next.zone}`, fix };
  }
  if (isOlder(next.longhorn, old.longhorn)) {
    yield { key: "release.longhorn", value: next.longhorn, fix: `but Longhorn cannot go back; use ${old.longhorn}` };
  }
  for (const [name, was] of Object.entries(old.volumesGib)) {
    const gib = next.volumesGib[name];
    if (gib !== undefined && gib < was) {
      yield { key: `storage.volumes.${name}`, value: `${gib}Gi`, fix: `but volumes only grow; use ${was}Gi or more` };
    } else if (gib === undefined && !next.discardBuiltInStore) {
      const fix =
        "but the built-in store and the skill packages in it would be deleted; copy them, then set it to true";
      yield { key: "objectStorage.discardBuiltIn", value: false, fix };
    }
  }
  yield* serverViolations(old, next);
}

export function findViolations(old: Invariants, next: Invariants): Problem[] {
  return [...new Map([...violations(old, next)].map((problem) => [problem.key + problem.fix, problem])).values()];
}
