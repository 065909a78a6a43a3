import path from "node:path";
import { z } from "zod";
import { secretText, type Texts } from "../kube/secrets";
import { commandOf, type Program } from "../kubelet/jobs";
import type { ClusterContext, Host } from "../model/context";
import { parseYaml } from "../model/user-data";
import { missingPrivilege } from "./updates";

const configFile = "/etc/rancher/k3s/config.yaml";

function configOf({ files }: Host): Texts {
  const paths = [...files.keys()].filter((file) => file === configFile || file.startsWith(`${configFile}.d/`)).sort();
  const read = (file: string) => parseYaml(z.record(z.string(), z.unknown()), files.get(file) ?? "", file);
  return Object.fromEntries(paths.flatMap((file) => Object.entries(read(file))).map(([k, v]) => [k, String(v)]));
}

/**
 * The Secret counts only while every S3 option has its default, 5 for the retention (k3s, pkg/etcd/s3/s3.go,
 * GetClient). Since k3s's pull request 13770, a retention that is left out is that of the local snapshots.
 */
export function readsSecret(config: Texts): boolean {
  const retention = config["etcd-s3-retention"] ?? config["etcd-snapshot-retention"] ?? "5";
  return retention === "5" && !Object.keys(config).some((key) => /^etcd-s3-(?!config-secret$|retention$)/.test(key));
}

function s3Options({ kube }: ClusterContext, config: Texts): Texts {
  if (!readsSecret(config)) return config;
  const name = config["etcd-s3-config-secret"];
  if (!name) throw new Error("etcd-s3 is on, but nothing configures it");
  const options = secretText(kube, name, "kube-system");
  if (!options) throw new Error(`the etcd-s3-config-secret ${name} does not exist in kube-system`);
  return options;
}

async function save(context: ClusterContext, host: Host, name: string) {
  if (host.setup.role !== "server") throw new Error(`${host.name} is not a server`);
  const config = configOf(host);
  const suffix = config["etcd-snapshot-compress"] === "true" ? ".zip" : "";
  const file = `${name}-${host.name}-${Math.floor(Date.now() / 1000)}${suffix}`;
  if (config["etcd-s3"] === "true") {
    const options = s3Options(context, config);
    const option = (key: string) => options[`etcd-s3-${key}`];
    const endpoint = option("endpoint") ?? "s3.amazonaws.com";
    if (endpoint.includes("/")) throw new Error(`etcd-s3-endpoint must be a host and port, not ${endpoint}`);
    const bucket = context.openBucket({
      endpoint: `${option("insecure") === "true" ? "http" : "https"}://${endpoint}`,
      region: option("region") ?? "us-east-1",
      bucket: option("bucket") ?? "",
      accessKey: option("access-key") ?? "",
      secretKey: option("secret-key") ?? "",
    });
    await bucket.put(path.posix.join(option("folder") ?? "", file), `A simulated etcd snapshot of ${host.name}.\n`);
  }
  return { succeeded: true, message: `Snapshot ${file} saved.` };
}

/** Simulates `k3s etcd-snapshot save` on a pod's host. */
export function etcdSnapshots(context: ClusterContext): Program {
  return (pod, host) => {
    const [call] = /etcd-snapshot save.*/.exec(commandOf(pod)) ?? [];
    if (!call) return undefined;
    const missing = missingPrivilege(pod);
    if (missing) return Promise.reject(new Error(`the host's k3s cannot be run without ${missing}`));
    return save(context, host, /--name[= ]["']?([\w.-]+)/.exec(call)?.[1] ?? "on-demand");
  };
}
