import { copyFileSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { parseDocument } from "yaml";
import { userPath } from "../config/environment/invocation";
import { readText } from "../config/stack-file";
import { findProject, noProject, PROJECT_FILES, requireStackFile } from "../config/stack-file/project";
import { messageOf, SandboxError } from "./system/log";

/** What must not be reachable through a link: a command in the sandbox could write to the original. */
const PRIVATE = /^(\.git|\.pulumi|Pulumi\..*|kubeconfig.*|.*\.log)$/;

/** Settings of a project that would lead Pulumi to the user's own stack files, state or account. */
const FOREIGN = [["stackConfigDir"], ["backend"], ["config", "hcloud:token"], ["config", "hcloud:endpoint"]];

/** The project that the user is in, and the stack file that they named. */
export function userProject({ stack = "dev", stackFile }: { stack?: string; stackFile?: string }) {
  const project = findProject();
  if (!project) throw new SandboxError(noProject());
  try {
    return { project, stackFile: stackFile === undefined ? requireStackFile(stack, project) : userPath(stackFile) };
  } catch (error) {
    throw new SandboxError(messageOf(error));
  }
}

/** The nearest `node_modules` above `dir`, where a workspace keeps its members' packages. */
function hoistedAbove(dir: string): string | undefined {
  const parent = path.dirname(dir);
  const modules = path.join(parent, "node_modules");
  if (parent === dir) return undefined;
  return existsSync(modules) ? modules : hoistedAbove(parent);
}

function copyProjectFile(from: string, to: string): void {
  const document = parseDocument(readText(from));
  const found = FOREIGN.filter((key) => document.hasIn(key));
  if (found.length === 0) {
    copyFileSync(from, to);
    return;
  }
  if (document.errors.length > 0) throw new SandboxError(`${from} is not valid YAML.`);
  for (const key of found) document.deleteIn(key);
  writeFileSync(to, document.toString());
}

/**
 * Makes `dir` a Pulumi project that runs the program of `project` and has none of its stacks.
 * @param settings the directory to take the project file from
 */
export function mirrorProject(project: string, dir: string, settings = project): void {
  mkdirSync(dir);
  for (const entry of readdirSync(settings)) {
    if (PROJECT_FILES.includes(entry)) copyProjectFile(path.join(settings, entry), path.join(dir, entry));
  }
  for (const entry of readdirSync(project)) {
    if (!PRIVATE.test(entry)) symlinkSync(path.join(project, entry), path.join(dir, entry));
  }
  const [hoisted, beside] = [hoistedAbove(project), path.join(dir, "..", "node_modules")];
  if (hoisted && !existsSync(beside)) symlinkSync(hoisted, beside);
}
