/** Reads, compares and writes the release of a stack file. */
import { defaultName, parseConfig } from "../../config/parse";
import type { Config } from "../../config/schema";
import type { Release } from "../../config/schema/release";
import { fromJson, isRecord } from "../../config/values";
import { HIDDEN, refuse } from "../../config/values/problems";
import type { StackFile } from ".";

export const ENCRYPTED = "but is encrypted, and so cannot be compared; set it again without --secret";

/** Values by dotted key, such as `release.images.app`. */
export function flatten(value: unknown, key = "release"): Record<string, unknown> {
  const map = fromJson(value);
  if (!isRecord(map)) return (map ?? "") === "" ? {} : { [key]: map };
  return Object.fromEntries(
    Object.entries(map).flatMap(([name, inner]) => Object.entries(flatten(inner, `${key}.${name}`))),
  );
}

/** The release and the servers. Other keys keep their defaults: they may be encrypted, and do not matter here. */
export function readConfig(file: StackFile, release = file.settings.release): Config {
  const encrypted = Object.keys(flatten(release)).filter((key) => key.endsWith(".secure"));
  refuse(encrypted.map((key) => ({ key: key.replace(/\.secure$/, ""), value: HIDDEN, fix: ENCRYPTED })));
  const { controlPlane, nodePools, nodes } = file.settings;
  return parseConfig({ name: defaultName(file.project, file.stack), release, controlPlane, nodePools, nodes }).config;
}

/** Spells out every value, so that no later default changes it. One that is there already stays as it was typed. */
export function writeRelease(file: StackFile, old: Partial<Release>, next: Partial<Release>): void {
  const [typed, before, after] = [flatten(file.settings.release), flatten(old), flatten(next)];
  for (const key of Object.keys({ ...after, ...before })) {
    if (!(key in typed) || before[key] !== after[key]) file.set(key, after[key]);
  }
}

/** Shows what differs between two sets of values by dotted key. There are no lines if they are the same. */
export function showChanges(before: Record<string, unknown>, after: Record<string, unknown>): string[] {
  const show = (sign: string, value: unknown) => (typeof value === "string" ? [`    ${sign} ${value}`] : []);
  return Object.keys({ ...after, ...before })
    .filter((key) => before[key] !== after[key])
    .flatMap((key) => [`  ${key}`, ...show("-", before[key]), ...show("+", after[key])]);
}

export const difference = (old: Release, next: Release): string[] => showChanges(flatten(old), flatten(next));
