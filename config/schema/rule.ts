import type { Problem } from "../values/problems";
import type { Config } from ".";

/**
 * @param valid the sections that are well-formed, with their defaults
 * @param typed all sections as the user typed them
 */
export type Rule = (valid: Partial<Config>, typed?: Record<string, unknown>) => Problem[];

/** A rule across keys. It runs only if every section that it reads is well-formed. */
export function rule<Key extends keyof Config>(
  reads: Key[],
  check: (config: Pick<Config, Key>) => Iterable<Problem>,
): Rule {
  return (config) => (reads.every((key) => key in config) ? [...check(config as Pick<Config, Key>)] : []);
}
