/** What the last `pulumi up` says there should be. */
import { z } from "zod";
import { backupsOutput } from "../../operations/backups/output";
import { pulumi } from "../shared/pulumi";

/** Parsing drops every other output, the passwords among them. */
const schema = z.object({
  kubeconfig: z.string(),
  nodes: z.array(z.object({ name: z.string(), role: z.string() })),
  release: z.object({ k3s: z.string(), longhorn: z.string() }),
  url: z.string(),
  webCa: z.string(),
  ownCluster: z.object({ longhorn: z.boolean() }).optional(),
  backups: backupsOutput.optional(),
});
export type Outputs = z.output<typeof schema>;

/** Its errors never quote the text, which holds secrets. */
export function parseOutputs(text: string): Outputs {
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch {
    throw new Error("`pulumi stack output --json` printed no JSON.");
  }
  const { data, error } = schema.safeParse(document);
  if (data) return data;
  if (JSON.stringify(document) === "{}") throw new Error("Nothing is deployed in this stack; run `pulumi up`.");
  const names = new Set(error.issues.map(({ path }) => path[0]));
  throw new Error(`The stack lacks usable outputs (${[...names].join(", ")}); run \`pulumi up\` to its end.`);
}

export async function readOutputs(stack?: string): Promise<Outputs> {
  return parseOutputs(await pulumi(stack, ["stack", "output", "--json", "--show-secrets"]));
}
