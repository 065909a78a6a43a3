/** Volumes of ConfigMaps and Secrets, filled and updated as the kubelet does it. */
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import type { V1Volume } from "@kubernetes/client-node";

export type Files = Record<string, string>;

interface Source {
  name?: string;
  items?: { key: string; path: string }[];
  optional?: boolean;
}

/** @param objects the data of the ConfigMaps and Secrets that exist, by name */
export function filesOf({ configMap, projected }: V1Volume, objects: Record<string, Files | undefined>): Files {
  const sources: (Source | undefined)[] = projected?.sources?.map((one) => one.configMap ?? one.secret) ?? [configMap];
  const entries = sources.flatMap(({ name = "", items, optional } = {}) => {
    const data = objects[name];
    if (!data && optional) return [];
    if (!data) throw new Error(`The pod would not start: there is no ${name}`);
    return (items ?? Object.keys(data).map((key) => ({ key, path: key }))).map(({ key, path: file }) => {
      if (data[key] === undefined) throw new Error(`The pod would not start: ${name} has no ${key}`);
      return [file, data[key]] as const;
    });
  });
  return Object.fromEntries(entries);
}

/** Each name at the top is a link through `..data`, which is turned to a new directory in one step. New links come after that. */
export function project(directory: string, files: Files): void {
  const at = (name: string): string => path.join(directory, name);
  mkdirSync(directory, { recursive: true });
  const previous = existsSync(at("..data")) ? readlinkSync(at("..data")) : undefined;
  const next = mkdtempSync(at(`..${Date.now()}.`));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(next, name)), { recursive: true });
    writeFileSync(path.join(next, name), text);
  }
  symlinkSync(path.basename(next), at("..data_tmp"));
  renameSync(at("..data_tmp"), at("..data"));
  for (const [name = ""] of Object.keys(files).map((file) => file.split("/")))
    if (!existsSync(at(name))) symlinkSync(`..data/${name}`, at(name));
  if (previous) rmSync(at(previous), { recursive: true });
}
