// What the simulation asks of sandbox/containers, which runs its servers as real nodes.
import type { Socket } from "node:net";
import type { Controller } from "../kube/controllers";
import type { Credentials } from "../kube/http";
import type { PodObject } from "../kube/kinds";
import type { ClusterContext } from "./context";
import type { KeyPair } from "./pki";
import type { K3sConfig } from "./setup";

/** From this offset on, the addresses of a real node's pod range go to its simulated pods. */
export const FIRST_SIMULATED_ADDRESS = 128;

export interface RealCluster {
  context: ClusterContext;
  config: K3sConfig;
  admin: Credentials;
  clientAuthority: KeyPair;
  serverAuthority: KeyPair;
  /** Undefined while the API is down. */
  apiPort: () => number | undefined;
}

/** The real nodes of one cluster. */
export interface RealNodes {
  /** A Unix socket that answers HTTP CONNECT, through which the API reaches kubelets. */
  readonly tunnel: string;
  /** Whether a real kubelet runs this pod. The others stay simulated. */
  runs(pod: PodObject): boolean;
  /** Called once the API is up. */
  serve(cluster: RealCluster): Controller;
  /** Packs a Longhorn volume's real files into the text that the simulation keeps for it, and backs up. */
  saveFiles(volume: string): Promise<void>;
  /** Call this when a server may have been switched on or off. */
  refresh(): void;
  /** Opens a connection on the private network. */
  dial(from: string, address: string, port: number): Promise<Socket>;
  stop(): Promise<void>;
}
