import { z } from "zod";
import { parseConfig } from "../../config/parse";
import type { Config } from "../../config/schema";
import { fromJson } from "../../config/values";
import { projectName } from "../../config/stack-file/project";
import { pulumi } from "./pulumi";

/** Some sections of a stack's config, as the program would read them. */
export async function readSections<Key extends keyof Config>(
  stack: string | undefined,
  ...keys: Key[]
): Promise<Pick<Config, Key>> {
  const text = await pulumi(stack, ["config", "--json", "--show-secrets"]);
  const all = z.record(z.string(), z.object({ value: z.string().optional() })).parse(fromJson(text));
  const sections = Object.fromEntries(keys.map((key) => [key, all[`${projectName()}:${key}`]?.value]));
  return parseConfig({ name: "any", ...sections }).config;
}
