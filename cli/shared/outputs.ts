/** A deployed stack's outputs. */
import { z } from "zod";
import { fromJson, isRecord } from "../../config/values";
import { kitContent } from "../../operations/backups/kit";
import { backupsOutput } from "../../operations/backups/output";
import { capacityOutput } from "../../plan/capacity/output";
import { autoscaledOutput } from "../../plan/fleet/groups";
import { addOnsOutput } from "../../plan/services/add-ons-output";
import { pulumi } from "./pulumi";

/** Each command picks those that it needs, so that it holds no other secret and works where the rest are missing. */
export const stackOutputs = z.object({
  kubeconfig: z.string(),
  nodes: z.array(z.object({ name: z.string(), role: z.string() })),
  release: z.object({ k3s: z.string(), longhorn: z.string(), images: z.object({ shell: z.string() }) }),
  url: z.string(),
  webCa: z.string(),
  webAddresses: z.object({ ipv4: z.string().nullish(), ipv6: z.string().nullish() }).optional(),
  adminPassword: z.string(),
  ownCluster: z.object({ longhorn: z.boolean() }).optional(),
  addOns: addOnsOutput,
  autoscaled: autoscaledOutput.optional(),
  capacity: capacityOutput.optional(),
  backups: backupsOutput.optional(),
  recoveryKit: kitContent.optional(),
});

/** Its errors never quote the text, which holds secrets. */
export function parseOutputs<T>(needed: z.ZodType<T>, text: string): T {
  const outputs = fromJson(text);
  if (!isRecord(outputs)) throw new Error("`pulumi stack output --json` printed no JSON.");
  if (Object.keys(outputs).length === 0) throw new Error("Nothing is deployed in this stack; run `pulumi up`.");
  const result = needed.safeParse(outputs);
  if (result.success) return result.data;
  const names = new Set(result.error.issues.map(({ path }) => path[0]));
  throw new Error(`The stack lacks usable outputs (${[...names].join(", ")}); run \`pulumi up\` to its end.`);
}

const outputsAsJson = (stack?: string) => pulumi(stack, ["stack", "output", "--json", "--show-secrets"]);

export async function readOutputs<T>(needed: z.ZodType<T>, stack?: string): Promise<T> {
  return parseOutputs(needed, await outputsAsJson(stack));
}

/** Undefined if the stack lacks any of them. */
export async function findOutputs<T>(needed: z.ZodType<T>, stack?: string): Promise<T | undefined> {
  return needed.safeParse(fromJson(await outputsAsJson(stack))).data;
}
