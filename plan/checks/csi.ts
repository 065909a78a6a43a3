/** The settings of the CSI driver's volumes that cannot change once deployed. */
import type { Config } from "../../config/schema";
import type { Problem } from "../../config/values/problems";
import type { FleetPlan } from "../fleet";
import { locationOf, volumesOf } from "../services/csi";
import type { Facts } from "./facts";
import type { Invariants } from "./invariants";

export interface CsiInvariants {
  volumes: string[];
  location: string;
}

/** Returns nothing for a stack without the driver, so that its record stays as it was. */
export function recordCsi(config: Config, fleet: FleetPlan): { csi?: CsiInvariants } {
  return config.csi ? { csi: { volumes: volumesOf(config), location: locationOf(config, fleet) } } : {};
}

type Recorded = Pick<Invariants, "csi" | "volumesGib">;

export function* csiViolations(old: Recorded, next: Recorded, { claims }: Facts): Iterable<Problem> {
  const was = claims ? Object.keys(claims).filter((name) => claims[name]?.onCsi) : (old.csi?.volumes ?? []);
  const is = next.csi?.volumes ?? [];
  const staying = Object.keys(claims ?? {}).filter((name) => name in next.volumesGib);
  const moved = staying.filter((name) => was.includes(name) !== is.includes(name));
  if (moved.length > 0) {
    const fix =
      `but an existing claim cannot change its class, and ${moved.join(", ")} would lose all data; ` +
      `set it to [${was.join(", ")}], or make a new stack with the new list and restore a backup of this one into it`;
    yield { key: "csi.volumes", value: next.csi?.volumes, fix };
  }
  if (old.csi && next.csi && old.csi.location !== next.csi.location && was.length > 0) {
    const fix = `but the volumes are in ${old.csi.location} for good; set it to that, and keep nodes there`;
    yield { key: "csi.location", value: next.csi.location, fix };
  }
}
