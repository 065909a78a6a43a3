import { isDeepStrictEqual } from "node:util";
import type { StepLogic } from "../base/step";

export interface GateInputs {
  /** The settings that only the cluster can judge, by the names that people know them by. */
  settings: Record<string, unknown>;
  /** Set in an `up` at whose beginning the cluster did not answer. */
  blind?: { founded: boolean; leaving: string[] };
}

const WAY_OUT = "Bring the cluster back, then run `pulumi up` again.";

export function judgeBlindRun(olds: GateInputs | undefined, { settings, blind }: GateInputs): string | undefined {
  // Before it is founded, a cluster has no data.
  if (!blind || (!olds && !blind.founded)) return undefined;
  const why = "The cluster did not answer when this run began";
  const edited = Object.keys({ ...settings, ...olds?.settings }).filter(
    (key) => !isDeepStrictEqual(settings[key], olds?.settings[key]),
  );
  const refusals = [
    ...blind.leaving.map((name) => `Node ${name} was not removed, and its server is kept.`),
    ...(edited.length > 0 ? [`Not checked, and so not applied: ${edited.join(", ")}.`] : []),
  ];
  return refusals.length > 0 ? [`${why}.`, ...refusals, WAY_OUT].join(" ") : undefined;
}

/**
 * The gate comes after all that could mend a cluster, and before all that is in it. No run gets past it with settings
 * that the guard has not checked, so those in its state are safe to apply again.
 */
export const gate: StepLogic<GateInputs> = {
  incidental: ["settings", "blind"],
  refuse: judgeBlindRun,
  apply: () => Promise.resolve({}),
};
