import type * as pulumi from "@pulumi/pulumi";
import type { EdgePlan } from "../../plan/services";
import type { Frontend } from "../clawmanager";
import type { KeyPair } from "../trust/certificates";

export interface EdgeArgs extends EdgePlan {
  frontend: Frontend;
  /** Signs the app's certificate, and the edge's own unless there is a better one. */
  authority: KeyPair;
  /** The load balancer's public addresses. */
  addresses: { ipv4?: pulumi.Input<string>; ipv6?: pulumi.Input<string> };
  /** Of the provider's cluster, to wait for cert-manager. */
  kubeconfig: pulumi.Input<string>;
}
