import type { Delays } from "./delays";

export interface Settings {
  runs: number;
  delays: Delays;
  checkpoints: boolean;
  /** Whether reads and creates are answered `locked` too, though no action can be running on their object. */
  lockedAnywhere?: boolean;
  /** The sizes of the two fleets. */
  small: number;
  large: number;
  /** The size of the pool that is upgraded and rolled. */
  workers: number;
}

export const WIDE = ["--parallel", "128"];
