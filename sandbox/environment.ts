import path from "node:path";
import { cacheDir } from "../config/environment/cache";
import { ADDRESSES } from "./containers/network/addresses";

/** Variables that could lead a tool to the user's own account, state or cluster, or away from loopback. */
const FOREIGN = /^(PULUMI_(?!PARALLEL$)|HCLOUD_|HETZNER_|KUBE|(https?|all|grpc|no|no_grpc)_proxy$)/i;

export interface Places {
  /** The sandbox's private directory. */
  root: string;
  project: string;
  pulumiHome: string;
  state: string;
  bin: string;
}

export const placesIn = (root: string): Places => ({
  root,
  project: path.join(root, "project"),
  pulumiHome: path.join(root, "pulumi-home"),
  state: path.join(root, "state"),
  bin: path.join(root, "bin"),
});

export interface Access {
  passphrase: string;
  endpoint: string;
  token: string;
  kubeconfig: string;
  s3Endpoint: string;
}

/** The environment of every command that runs in the sandbox. */
export function sandboxEnvironment(outer: NodeJS.ProcessEnv, places: Places, access: Access): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(outer).filter(([name]) => !FOREIGN.test(name))),
    PATH: [places.bin, outer.PATH].filter(Boolean).join(path.delimiter),
    PWD: places.project,
    CLAWFLEET_CACHE: cacheDir(),
    CLAWFLEET_S3_ENDPOINT: access.s3Endpoint,
    CLAWFLEET_METADATA_ADDRESS: ADDRESSES.metadata,
    PULUMI_HOME: places.pulumiHome,
    PULUMI_BACKEND_URL: `file://${places.state}`,
    PULUMI_CONFIG_PASSPHRASE: access.passphrase,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_IGNORE_AMBIENT_PLUGINS: "true",
    HCLOUD_ENDPOINT: access.endpoint,
    // The official provider has a second base URL, for Storage Boxes.
    HETZNER_ENDPOINT: access.endpoint,
    HCLOUD_TOKEN: access.token,
    KUBECONFIG: access.kubeconfig,
    KUBECACHEDIR: path.join(places.root, "kube-cache"),
  };
}
