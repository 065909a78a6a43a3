/** Reads from a pod what cluster-autoscaler 1.36 would at its start (cloudprovider/hetzner, config/flags). */
import type { V1Container } from "@kubernetes/client-node";
import { z } from "zod";
import type { PodObject } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { secretText } from "../kube/secrets";

const texts = z.record(z.string(), z.string()).default({});
const images = z.object({ amd64: z.string().default(""), arm64: z.string().default("") });
/** As the real one, it skips unknown keys without a word. */
const clusterConfig = z.object({
  imagesForArch: images.prefault({}),
  defaultSubnetIPRange: z.string().optional(),
  nodeConfigs: z.record(
    z.string(),
    z.object({
      cloudInit: z.string().default(""),
      labels: texts,
      serverLabels: texts,
      taints: z.array(z.object({ key: z.string(), value: z.string().optional(), effect: z.string() })).default([]),
      imagesForArch: images.optional(),
    }),
  ),
});

export function environmentOf({ metadata }: PodObject, { env = [] }: V1Container, objects: Objects) {
  const entries = env.map(({ name, value, valueFrom }) => {
    const source = valueFrom?.secretKeyRef;
    return [name, source ? secretText(objects, source.name ?? "", metadata.namespace)?.[source.key] : value] as const;
  });
  return Object.fromEntries(entries);
}

function mountedFile(pod: PodObject, container: V1Container, objects: Objects, file = ""): string {
  const mount = container.volumeMounts?.find(({ mountPath }) => file.startsWith(`${mountPath}/`));
  const source = pod.spec?.volumes?.find(({ name }) => name === mount?.name)?.secret;
  const key = source?.items?.find(({ path }) => `${mount?.mountPath ?? ""}/${path}` === file)?.key ?? "";
  const text = secretText(objects, source?.secretName ?? "", pod.metadata.namespace)?.[key];
  if (text === undefined) throw new Error(`failed to read cluster config file ${file}`);
  return text;
}

/** The flags that the stand-in acts on, with the real defaults. It refuses any other, which it could only ignore. */
const DEFAULTS = {
  "cloud-provider": "gce",
  namespace: "kube-system",
  expander: "least-waste",
  "scan-interval": "10s",
  "max-nodes-total": "0",
  "enforce-node-group-min-size": "false",
  "max-node-provision-time": "900s",
  "scale-down-unneeded-time": "600s",
  "scale-down-delay-after-add": "600s",
  "unremovable-node-recheck-timeout": "300s",
  "ignore-daemonsets-utilization": "false",
  "min-replica-count": "0",
  "capacity-quotas-enabled": "false",
};

/** Throws where the real one would exit. */
export function readSettings(pod: PodObject, container: V1Container, objects: Objects) {
  const pairs = (container.args ?? []).map((arg) => /^--([^=]+)=(.*)$/.exec(arg)?.slice(1) ?? [arg]);
  const unknown = pairs.find(([name = ""]) => name !== "nodes" && !(name in DEFAULTS));
  if (unknown) throw new Error(`the flag ${unknown.join("=")} is not simulated`);
  const flag = (name: keyof typeof DEFAULTS) => pairs.findLast(([given]) => given === name)?.[1] ?? DEFAULTS[name];
  const env = environmentOf(pod, container, objects);
  if (flag("cloud-provider") !== "hetzner" || !env.HCLOUD_TOKEN) throw new Error("it has no provider or no token");
  const config = clusterConfig.parse(JSON.parse(mountedFile(pod, container, objects, env.HCLOUD_CLUSTER_CONFIG_FILE)));
  const groups = pairs
    .filter(([name]) => name === "nodes")
    .map(([, spec = ""]) => {
      const [min, max, type = "", location = "", name = ""] = spec.split(":");
      const own = config.nodeConfigs[name];
      if (!own) throw new Error(`no node config present for node group id ${name}`);
      const imagesForArch = own.imagesForArch ?? config.imagesForArch;
      return { ...own, imagesForArch, name, type, location, min: Number(min), max: Number(max) };
    });
  return {
    env,
    groups,
    subnet: config.defaultSubnetIPRange,
    flag,
    ms: (name: keyof typeof DEFAULTS) => Number(/^(\d+)s$/.exec(flag(name))?.[1]) * 1000,
  };
}

export type Settings = ReturnType<typeof readSettings>;
export type Group = Settings["groups"][number];
