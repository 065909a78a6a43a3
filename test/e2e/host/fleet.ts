/** The real user data and bundles of a small fleet. */
import { DEFAULT_IMAGES } from "../../../config/schema/release";
import type { HostFile } from "../../../plan/boot/cloud-config";
import { updateBundle } from "../../../plan/boot/host-files";
import {
  AUTHORITIES,
  gatewayUserData,
  nodeUserData,
  withEncryptedLogins,
  type BootSecrets,
} from "../../../plan/boot/user-data";
import { emptyProject } from "../../../plan/fleet/project";
import { newAuthority, newKey } from "../../../sandbox/cluster/model/pki";
import { planOf, stackSettings, type Settings } from "../../support/stack";

export type Kind = "founder" | "joiner" | "agent";
export const KINDS: Kind[] = ["founder", "joiner", "agent"];

export const NETWORK = planOf().fleet.network;

const AGENT_TOKEN = "a6".repeat(32);

async function newSecrets(): Promise<BootSecrets> {
  const tlsFiles: Record<string, string> = { "service.key": newKey() };
  for (const name of AUTHORITIES) {
    const { cert, key } = await newAuthority(name);
    Object.assign(tlsFiles, { [`${name}.crt`]: cert, [`${name}.key`]: key });
  }
  const serverCa = tlsFiles["server-ca.crt"] ?? "";
  return { serverCa, serverToken: "5e".repeat(32), agentToken: AGENT_TOKEN, tlsFiles };
}

export const SECRETS = newSecrets();

export function nodeOf(kind: Kind, settings: Settings = {}, project = emptyProject()) {
  const { boot, fleet } = planOf({ ...stackSettings("prod"), ...settings }, project);
  const role = kind === "agent" ? "agent" : "server";
  const node = fleet.nodes.find((one) => one.role === role && (one.id === boot.founder?.id) === (kind === "founder"));
  if (!node) throw new Error(`the fleet has no ${kind}`);
  return { boot, node };
}

export async function userDataOf(kind: Kind, settings: Settings = {}, project = emptyProject()): Promise<string> {
  const { boot, node } = nodeOf(kind, settings, project);
  return nodeUserData(boot, node, await SECRETS);
}

export function bundleOf(kind: Kind, settings: Settings = {}): HostFile[] {
  const { boot, node } = nodeOf(kind, settings);
  return updateBundle(withEncryptedLogins(boot.host, boot.fleet, AGENT_TOKEN), node, DEFAULT_IMAGES.shell);
}

export const gatewayData = (): string => gatewayUserData(planOf({ access: { apiCidrs: ["192.0.2.0/24"] } }).fleet);

/** A well-formed public key, different for each `seed`. */
export function sshKey(seed: number): string {
  const body = Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), Buffer.alloc(32, seed)]);
  return `ssh-ed25519 ${body.toString("base64")}`;
}
