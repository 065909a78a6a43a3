import { createHash } from "node:crypto";
import type { Server } from "../../../hetzner/core/types";
import {
  alwaysOff,
  block,
  computed,
  flag,
  labelsField,
  notSimulated,
  number,
  refused,
  replaces,
  required,
  text,
  type Fields,
} from "../core/fields";
import type { Named } from "../core/resource";
import { networksOf, type Net } from "./server-networks";

export type State = Named & {
  serverType: string;
  image?: string;
  location?: string;
  userData?: string;
  sshKeys?: string[];
  firewallIds?: number[];
  placementGroupId?: number;
  networks?: Net[] | null;
  publicNets?: { ipv4Enabled: boolean; ipv6Enabled: boolean }[] | null;
  backups: boolean;
  keepDisk: boolean;
  deleteProtection: boolean;
  rebuildProtection: boolean;
  allowDeprecatedImages?: boolean;
  backupWindow?: string;
  ipv4Address?: string;
  ipv6Address?: string;
  ipv6Network?: string;
  primaryDiskSize?: number;
  status?: string;
};

const notEmpty = (problem: string) => (value: string) => (value === "" ? problem : undefined);
const off = flag({ default: false });

export const fields: Fields = {
  name: text(required),
  serverType: text(required),
  image: text({
    ...replaces,
    check: notEmpty('"image" must have more than 0 characters. Have you set the name instead of an ID?'),
  }),
  location: text({ ...computed, ...replaces }),
  datacenter: { ...refused("has been removed; use location"), ...computed },
  userData: text({ ...replaces, stored: (value) => value && createHash("sha1").update(value).digest("base64") }),
  sshKeys: text({
    many: "list",
    ...replaces,
    check: notEmpty("Invalid ssh key passed. You need to pass a string with at least 1 character"),
  }),
  labels: labelsField(),
  firewallIds: number({ many: "set", ...computed }),
  placementGroupId: number(),
  networks: block(
    {
      networkId: number(computed),
      subnetId: text(computed),
      ip: text(computed),
      aliasIps: { ...notSimulated, many: "set", default: [] },
      macAddress: text(computed),
    },
    { many: "set" },
  ),
  publicNets: block(
    {
      ipv4Enabled: flag({ default: true }),
      ipv6Enabled: flag({ default: true }),
      ipv4: { ...notSimulated, type: "number", ...computed },
      ipv6: { ...notSimulated, type: "number", ...computed },
    },
    { many: "set" },
  ),
  backups: alwaysOff,
  keepDisk: off,
  deleteProtection: off,
  rebuildProtection: off,
  shutdownBeforeDeletion: alwaysOff,
  ignoreRemoteFirewallIds: alwaysOff,
  allowDeprecatedImages: flag(),
  iso: notSimulated,
  rescue: notSimulated,
  backupWindow: text(computed),
  ipv4Address: text(computed),
  ipv6Address: text(computed),
  ipv6Network: text(computed),
  primaryDiskSize: number(computed),
  status: text(computed),
};

/** What the API shows of a server: not its user data, its keys or how its public addresses were asked for. */
export function stateOf(server: Server, known: Partial<State>): Partial<State> {
  const { ipv4, ipv6, firewalls } = server.public_net;
  return {
    name: server.name,
    labels: server.labels,
    serverType: server.server_type.name,
    image: /^\d+$/.test(known.image ?? "") ? String(server.image.id) : server.image.name,
    location: server.location.name,
    placementGroupId: server.placement_group?.id ?? 0,
    backups: server.backup_window !== null,
    backupWindow: server.backup_window ?? "",
    deleteProtection: server.protection.delete,
    rebuildProtection: server.protection.rebuild,
    ipv4Address: ipv4?.ip ?? "",
    ipv6Address: ipv6?.ip.replace("/64", "1") ?? "",
    ipv6Network: ipv6?.ip ?? "<nil>",
    primaryDiskSize: server.primary_disk_size,
    status: server.status,
    firewallIds: firewalls.map(({ id }) => id),
    ...(known.networks?.length && { networks: networksOf(server, known.networks) }),
  };
}
