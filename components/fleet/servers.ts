import * as hcloud from "@pulumi/hcloud";
import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import type { ServerRef } from "../../operations/hetzner/servers";
import { compressed } from "../../plan/boot/cloud-config";
import type { ServerPlan } from "../../plan/fleet/nodes";
import { LABELS } from "../../plan/names/labels";
import { identity, numericId, track, type FleetScope } from "./scope";

export interface Server {
  resource: hcloud.Server;
  ref: pulumi.Output<ServerRef>;
}

export interface ServerSetting {
  userData: pulumi.Input<string> | undefined;
  subnet: hcloud.NetworkSubnet;
  /** Without one the server has no public address, which is all that Hetzner's firewalls filter. */
  firewall?: hcloud.Firewall;
  key: hcloud.SshKey;
  group?: hcloud.PlacementGroup;
  ip?: string;
  volumeGib?: number;
  dependsOn?: pulumi.Resource;
}

/**
 * A key that opens nothing, since sshd reads only our own list. Hetzner sets and e-mails a root password for a server
 * made without one, and the user's keys will not do: a project holds each once, and two stacks may share it.
 */
export function createPlaceholderKey(scope: FleetScope): hcloud.SshKey {
  const { prefix, parent } = scope;
  const key = new tls.PrivateKey(`${prefix}-placeholder`, { algorithm: "ED25519" }, { parent });
  const publicKey = key.publicKeyOpenssh.apply((text) => text.trim());
  const args = { ...identity(scope, "placeholder"), publicKey };
  const resource = new hcloud.SshKey(`${prefix}-placeholder`, args, {
    parent,
    dependsOn: scope.inOwnProject,
    deleteBeforeReplace: true,
  });
  return track(scope, "SshKey", "placeholder", resource);
}

export function createPlacementGroups(scope: FleetScope): Map<string, hcloud.PlacementGroup> {
  const { prefix, parent, plan } = scope;
  const create = (id: string) =>
    track(
      scope,
      "PlacementGroup",
      id,
      new hcloud.PlacementGroup(
        `${prefix}-${id}`,
        { ...identity(scope, id), type: "spread" },
        { parent, dependsOn: scope.inOwnProject },
      ),
    );
  return new Map([...new Set(plan.nodes.map((node) => node.placementGroup))].map((id) => [id, create(id)]));
}

/** It depends on its server, and the node's membership on it, so it is deleted between the two. */
function createVolume(scope: FleetScope, server: ServerPlan, size: number, host: hcloud.Server): hcloud.Volume {
  const labels = { [LABELS.pool]: server.pool, [LABELS.volume]: "true" };
  const args = { ...identity(scope, server.id, labels), size, serverId: numericId(host) };
  const volume = new hcloud.Volume(`${scope.prefix}-${server.id}`, args, { parent: scope.parent });
  return track(scope, "Volume", server.id, volume);
}

export function createServer(scope: FleetScope, server: ServerPlan, setting: ServerSetting): Server {
  const { userData, subnet, firewall, key, group, ip, volumeGib, dependsOn } = setting;
  if (userData === undefined) throw new Error(`Fleet's userData has no entry for ${server.id}`);
  const resource = new hcloud.Server(
    // Two servers cannot hold one address, so such a server keeps its URN and is deleted before it is replaced.
    `${scope.prefix}-${ip ? server.pool : server.id}`,
    {
      ...identity(scope, server.id, server.serverLabels),
      serverType: server.serverType,
      image: server.image,
      location: server.location,
      // The state holds it twice for each server, and is rewritten at every step.
      userData: pulumi.secret(userData).apply(compressed),
      sshKeys: [key.id],
      ...(firewall
        ? { firewallIds: [numericId(firewall)] }
        : { publicNets: [{ ipv4Enabled: false, ipv6Enabled: false }] }),
      placementGroupId: group && numericId(group),
      networks: [{ subnetId: subnet.id, ip, aliasIps: [] }],
    },
    {
      parent: scope.parent,
      dependsOn,
      // Both are used only at the first boot, and an edit of either would replace every server at once.
      ignoreChanges: ["userData", "sshKeys"],
      // A preview would otherwise show the user data in this output.
      additionalSecretOutputs: ["__meta"],
      // Server names are unique in a Hetzner project.
      deleteBeforeReplace: true,
      // The provider would power the server off to change its type.
      replaceOnChanges: ["name"],
    },
  );
  track(scope, "Server", server.id, resource);
  const ref = pulumi.output({
    id: resource.id,
    name: server.name,
    urn: resource.urn,
    subnetId: subnet.id,
    ...(ip && { ip }),
    ...(volumeGib && { volumeId: createVolume(scope, server, volumeGib, resource).id }),
  });
  return { resource, ref };
}
