/** The Pulumi project that a command acts on: this checkout, or one that has installed the package. */
import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { parseDocument } from "yaml";
import { isRecord } from "../values";
import { suggest } from "../values/problems";
import { readText } from "./text";

export const PROJECT_FILES = ["Pulumi.yaml", "Pulumi.yml"];
const STACK_FILE = /^Pulumi\.(.+)\.ya?ml$/;

const projectFile = (dir: string): string | undefined =>
  PROJECT_FILES.map((name) => path.join(dir, name)).find((file) => existsSync(file));

/** The nearest directory with a project file, from `dir` upwards, as Pulumi finds it. */
export function findProject(dir = process.cwd()): string | undefined {
  if (projectFile(dir)) return dir;
  return dir === path.dirname(dir) ? undefined : findProject(path.dirname(dir));
}

export const noProject = (): string =>
  `There is no Pulumi.yaml in ${process.cwd()} or above it; run this in the directory of your Pulumi project.`;

/** The project's name, which is the namespace of its config keys and which `pulumi new` changes. */
export function projectName(dir = findProject()): string {
  const file = dir && projectFile(dir);
  if (!file) throw new Error(noProject());
  const name = parseDocument(readText(file), { schema: "failsafe" }).get("name");
  if (typeof name === "string" && name !== "") return name;
  throw new Error(`${file} does not name the project; add a line such as \`name: my-fleet\`.`);
}

function projectSettings(file: string): Record<string, unknown> {
  const settings: unknown = parseDocument(readText(file), { schema: "failsafe" }).toJS();
  return isRecord(settings) ? settings : {};
}

function stackFolder(project: string): string {
  const { stackConfigDir } = projectSettings(project);
  return path.join(path.dirname(project), typeof stackConfigDir === "string" ? stackConfigDir : "");
}

/** The file that Pulumi reads for a stack unless `--config-file` names another, if there is one. */
export function stackFileOf(stack: string, dir = findProject()): string | undefined {
  const project = dir && projectFile(dir);
  if (!project) return undefined;
  const file = path.join(stackFolder(project), `Pulumi.${stack}${path.extname(project)}`);
  return existsSync(file) ? file : undefined;
}

/** The file of the stack that a flag names, with or without its organisation. */
export function requireStackFile(name: string, dir = findProject()): string {
  const project = dir && projectFile(dir);
  if (!project) throw new Error(noProject());
  const stack = path.posix.basename(name.trim()).replace(STACK_FILE, "$1");
  const file = stackFileOf(stack, dir);
  if (file) return file;
  const folder = stackFolder(project);
  const others = (existsSync(folder) ? readdirSync(folder) : []).flatMap((one) => STACK_FILE.exec(one)?.[1] ?? []);
  const fix = others.length > 0 ? suggest(stack, others) : "write one, or name a file";
  throw new Error(`The stack "${stack}" has no file Pulumi.${stack}${path.extname(project)}; ${fix}`);
}

/** What the project file has under `config:` for the project's own namespace, by keys without that namespace. */
export function declaredKeys(dir = findProject()): Record<string, unknown> {
  const file = dir && projectFile(dir);
  const { config } = file ? projectSettings(file) : {};
  if (!isRecord(config)) return {};
  const prefix = `${projectName(dir)}:`;
  const entries = Object.entries(config).map(
    ([key, value]) => [key.startsWith(prefix) ? key.slice(prefix.length) : key, value] as const,
  );
  return Object.fromEntries(entries.filter(([key]) => !key.includes(":")));
}
