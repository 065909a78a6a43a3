import { createHash } from "node:crypto";
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { IDENTITY } from "../../plan/names/cluster";
import type { Fleet } from "../fleet";
import type { Trust } from "../trust";

/** Tells whoever holds a kubeconfig which cluster it opens. */
export function describeCluster(
  name: string,
  { fleet, trust }: { fleet: Fleet; trust: Trust },
  opts: pulumi.CustomResourceOptions,
): k8s.core.v1.ConfigMap {
  const { zone, cidr, podCidr, serviceCidr } = fleet.plan.network;
  const data = {
    name: fleet.plan.name,
    // The id differs between two clusters that had the same name one after the other.
    id: trust.serverCa.apply((pem) => createHash("sha256").update(pem).digest("hex").slice(0, 16)),
    networkId: fleet.network.id,
    networkZone: zone,
    networkCidr: cidr,
    podCidr,
    serviceCidr,
  };
  return new k8s.core.v1.ConfigMap(name, { metadata: IDENTITY, data }, opts);
}
