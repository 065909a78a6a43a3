/** Finds a kubeconfig in a stack's state. No error quotes that state, which holds every secret. */
import { z } from "zod";
import { suggest } from "../../config/values/problems";
import { ACCESS_TYPE, kubeconfigs, type Kubeconfigs } from "../../plan/access/kubeconfigs";

const json = z.string().transform((text, context): unknown => {
  try {
    return JSON.parse(text);
  } catch {
    context.addIssue("no JSON");
    return z.NEVER;
  }
});
const state = json.pipe(
  z.object({
    deployment: z.object({ resources: z.array(z.object({ type: z.string(), outputs: z.unknown() }).partial()) }),
  }),
);
const outputs = z.object({ kubeconfigs: z.object({ plaintext: json.pipe(kubeconfigs) }) });

/** @param exported what `pulumi stack export --show-secrets` prints */
export function kubeconfigsIn(exported: string): Kubeconfigs {
  const resources = state.safeParse(exported).data?.deployment.resources ?? [];
  const found = outputs.safeParse(resources.find(({ type }) => type === ACCESS_TYPE)?.outputs).data;
  if (found) return found.kubeconfigs.plaintext;
  if (resources.some(({ type }) => type === "clawfleet:index:OwnCluster")) {
    throw new Error("This stack runs on the cluster that cluster.kubeconfig names, where it issues no kubeconfig.");
  }
  throw new Error("This stack has issued no kubeconfig yet. `pulumi up` does so as soon as the cluster's API answers.");
}

export interface Choice {
  name?: string;
  admin?: boolean;
  oidc?: boolean;
}

/** Returns the kubeconfig that was asked for, and a line about it for whoever asked. */
export function choose(all: Kubeconfigs, { name, admin, oidc }: Choice): { kubeconfig: string; note: string } {
  const operators = new Map(Object.entries(all.operators));
  const names = [...operators.keys()];
  if ((name === undefined) !== Boolean(admin ?? oidc)) {
    throw new Error(`Give either an operator's name (${names.join(", ") || "there is none yet"}), --oidc or --admin.`);
  }
  if (admin) return { kubeconfig: all.admin, note: "This is the stack's own kubeconfig, with the role admin." };
  if (name === undefined) {
    if (!all.oidc) throw new Error("This stack has no single sign-on; set access.oidc, and run `pulumi up`.");
    return { kubeconfig: all.oidc, note: "This kubeconfig holds no secret. It needs kubectl's plugin oidc-login." };
  }
  const operator = operators.get(name.toLowerCase());
  if (!operator) {
    const others = names.length > 0 ? ` For one that exists, ${suggest(name, names).replace(/(?<!\?)$/, ".")}` : "";
    throw new Error(
      `There is no operator "${name}". Set access.operators.${name}.role, and run \`pulumi up\`.${others}`,
    );
  }
  const { kubeconfig, role, expires } = operator;
  if (Date.parse(expires) <= Date.now()) {
    throw new Error(
      `The kubeconfig of ${name} expired at ${expires}. For a new one, give access.operators.${name} a later expiry ` +
        "or, if its expiry is a span, a higher generation, and run `pulumi up`.",
    );
  }
  return { kubeconfig, note: `This kubeconfig gives ${name} the role ${role} until ${expires}.` };
}
