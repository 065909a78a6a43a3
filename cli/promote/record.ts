/** What Pulumi has recorded of a stack. None of it is encrypted, so it takes no passphrase. */
import { z } from "zod";
import { exportedState } from "../repair/state";
import { pulumi } from "../shared/pulumi";

const history = z.array(z.object({ kind: z.string(), result: z.string() }));
const withRelease = z.object({ release: z.record(z.string(), z.unknown()) });
const withLonghorn = z.object({ invariants: z.object({ longhorn: z.string() }) });
const withK3s = z.object({ host: z.object({ k3s: z.string() }) });

export interface StackRecord {
  /** The newest first. */
  history: z.output<typeof history>;
  pending: number;
  /** The `release` output. */
  release?: Record<string, unknown>;
  /** The versions in the steps' inputs, which `up` compares with. After a failed `up` they may be ahead of the output. */
  k3s?: string;
  longhorn?: string;
}

export function parseState(exported: unknown): Omit<StackRecord, "history"> {
  const { resources, pending_operations } = exportedState.parse(exported).deployment;
  const ofType = (suffix: string) => resources.find(({ type }) => type.endsWith(suffix));
  return {
    pending: pending_operations.length,
    release: withRelease.safeParse(ofType(":pulumi:Stack")?.outputs).data?.release,
    k3s: withK3s.safeParse(ofType(":Hosts")?.inputs).data?.host.k3s,
    longhorn: withLonghorn.safeParse(ofType(":Guard")?.inputs).data?.invariants.longhorn,
  };
}

/** Undefined if the backend has no such stack. */
export async function readRecord(stack: string): Promise<StackRecord | undefined> {
  const exported = await pulumi(stack, ["stack", "export"]).catch((error: unknown) => {
    if (String(error).includes("no stack named")) return undefined;
    throw error;
  });
  if (exported === undefined) return undefined;
  const updates = await pulumi(stack, ["stack", "history", "--json", "--page-size", "500"]);
  return { ...parseState(JSON.parse(exported)), history: history.parse(JSON.parse(updates)) };
}
