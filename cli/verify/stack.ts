/** What the stack is meant to be, by its outputs and its config. */
import { isIPv4 } from "node:net";
import type { z } from "zod";
import { METADATA } from "../../plan/boot/cloud-config";
import { readOutputs, stackOutputs } from "../shared/outputs";
import { readSections } from "../shared/stack-config";

export interface Stack extends Pick<z.output<typeof stackOutputs>, "kubeconfig" | "url" | "webCa" | "ownCluster"> {
  /** Those of the web balancer, IPv4 first. None on a cluster whose address config does not give. */
  addresses: string[];
  adminPassword: string;
  shellImage: string;
  hasAllowList: boolean;
  openRegistration: boolean;
  metadataAddress: string;
}

const needed = stackOutputs.pick({
  kubeconfig: true,
  url: true,
  webCa: true,
  ownCluster: true,
  webAddresses: true,
  adminPassword: true,
  release: true,
});

/** A value that is set but unusable never falls back to the real address. */
export function metadataAddress({ CLAWFLEET_METADATA_ADDRESS: given }: NodeJS.ProcessEnv): string {
  if (given === undefined) return METADATA;
  if (isIPv4(given.trim())) return given.trim();
  throw new Error(`CLAWFLEET_METADATA_ADDRESS is "${given}", but must be an IPv4 address; correct it, or unset it.`);
}

export async function readStack(name: string | undefined, env: NodeJS.ProcessEnv): Promise<Stack> {
  const metadata = metadataAddress(env);
  const { webAddresses, release, ...outputs } = await readOutputs(needed, name);
  const { access, app } = await readSections(name, "access", "app");
  return {
    ...outputs,
    addresses: [webAddresses?.ipv4, webAddresses?.ipv6].flatMap((address) => (address ? [address] : [])),
    shellImage: release.images.shell,
    hasAllowList: access.webCidrs.length > 0,
    openRegistration: app.openRegistration,
    metadataAddress: metadata,
  };
}
