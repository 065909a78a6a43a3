import type { Problem } from "../values/problems";
import type { Config } from ".";

export type Rule = (config: Partial<Config>) => Problem[];

/** A rule across keys. It runs if those that it reads were valid by themselves. */
export function rule<Key extends keyof Config>(
  reads: Key[],
  check: (config: Pick<Config, Key>) => Iterable<Problem>,
): Rule {
  return (config) => (reads.every((key) => key in config) ? [...check(config as Pick<Config, Key>)] : []);
}
