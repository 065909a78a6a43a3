import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { readStackConfig, type StackConfig } from "../../config/stack";
import { openStackFile } from "../../config/stack-file";
import { refuse } from "../../config/values/problems";

export const TOKEN = { "hcloud:token": "0".repeat(64) };

/** A stack file with these lines under `config:`. */
export const yamlOf = (...lines: string[]): string => `${["config:", ...lines].join("\n  ")}\n`;

/**
 * Runs `action` in a project whose stack `test` has a file with this content.
 * `declared` are the lines under `config:` in Pulumi.yaml.
 */
export function withStackFile<T>(
  content: string | Buffer,
  action: (file: string) => T,
  { name, declared }: { name: string; declared: string[] } = { name: "clawfleet", declared: [] },
): T {
  const [before, dir] = [process.cwd(), mkdtempSync(path.join(tmpdir(), "clawfleet-test-"))];
  try {
    process.chdir(dir);
    writeFileSync("Pulumi.yaml", `name: ${name}\n${yamlOf(...declared)}`);
    writeFileSync("Pulumi.test.yaml", content);
    pulumi.runtime.resetOptions(name, "test", 1, "", "", false, "");
    return action("Pulumi.test.yaml");
  } finally {
    process.chdir(before);
    rmSync(dir, { recursive: true });
  }
}

/** Reads a stack file as `render` does. */
export const fromFile = (content: string | Buffer): StackConfig =>
  withStackFile(content, (file) => {
    const { config, notices } = openStackFile(file, "clawfleet");
    const stack = readStackConfig({ ...config, ...TOKEN });
    refuse(stack.ruleProblems);
    return { ...stack, notices: [...notices, ...stack.notices] };
  });

/** Reads config as `pulumi up` does, when the engine has made `handed` of the file. */
export const fromEngine = (content: string, handed: Record<string, string>): StackConfig =>
  withStackFile(content, () => {
    pulumi.runtime.setAllConfig({ ...handed, ...TOKEN });
    try {
      return readStackConfig();
    } finally {
      pulumi.runtime.setAllConfig({});
    }
  });

export function failureOf(action: () => unknown): string {
  try {
    action();
  } catch (error) {
    return (error as Error).message;
  }
  return "accepted";
}
