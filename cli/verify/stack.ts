/** What the stack is meant to be, by its outputs and its config. */
import { isIPv4 } from "node:net";
import { z } from "zod";
import { METADATA } from "../../plan/boot/cloud-config";
import { pulumi } from "../shared/pulumi";
import { readSections } from "../shared/stack-config";
import { parseOutputs, type Outputs } from "../status/outputs";

export interface Stack extends Pick<Outputs, "kubeconfig" | "url" | "webCa" | "ownCluster"> {
  /** Those of the web balancer, IPv4 first. None on a cluster whose address config does not give. */
  addresses: string[];
  adminPassword: string;
  shellImage: string;
  hasAllowList: boolean;
  openRegistration: boolean;
  metadataAddress: string;
}

const beyondStatus = z.object({
  webAddresses: z.object({ ipv4: z.string().nullish(), ipv6: z.string().nullish() }).optional(),
  adminPassword: z.string(),
  release: z.object({ images: z.object({ shell: z.string() }) }),
});

/** A value that is set but unusable never falls back to the real address. */
export function metadataAddress({ CLAWFLEET_METADATA_ADDRESS: given }: NodeJS.ProcessEnv): string {
  if (given === undefined) return METADATA;
  if (isIPv4(given.trim())) return given.trim();
  throw new Error(`CLAWFLEET_METADATA_ADDRESS is "${given}", but must be an IPv4 address; correct it, or unset it.`);
}

export async function readStack(name: string | undefined, env: NodeJS.ProcessEnv): Promise<Stack> {
  const metadata = metadataAddress(env);
  const text = await pulumi(name, ["stack", "output", "--json", "--show-secrets"]);
  const { kubeconfig, url, webCa, ownCluster } = parseOutputs(text);
  const { data } = beyondStatus.safeParse(JSON.parse(text));
  if (!data) throw new Error("The stack lacks the output adminPassword or release.images; run `pulumi up` to its end.");
  const { access, app } = await readSections(name, "access", "app");
  return {
    kubeconfig,
    url,
    webCa,
    ownCluster,
    addresses: [data.webAddresses?.ipv4, data.webAddresses?.ipv6].flatMap((address) => (address ? [address] : [])),
    adminPassword: data.adminPassword,
    shellImage: data.release.images.shell,
    hasAllowList: access.webCidrs.length > 0,
    openRegistration: app.openRegistration,
    metadataAddress: metadata,
  };
}
