/** What runs on the cluster, how large it is, and where its data goes. */
import { cpu, memory, volumeSize } from "./quantities";
import { sha256 } from "./release";
import { credential } from "./secrets";
import { defaulted, flag, integer, matching, Refusal, scalar, section, word } from "./values";

function size(cpuMilli: number, memoryMib: number) {
  return {
    cpu: cpu.default(cpuMilli),
    memory: memory.default(memoryMib),
    cpuLimit: cpu.optional(),
    memoryLimit: memory.optional(),
    pool: word(/^\S+$/, "but must name a pool").optional(),
  };
}

const replicas = integer(1, 100).optional();

export const workloads = defaulted({
  app: defaulted({ ...size(200, 256), replicas }),
  edge: defaulted({ ...size(100, 128), replicas }),
  skillScanner: defaulted({ ...size(100, 512), replicas }),
  // ClawManager scales the runtimes itself.
  openclaw: defaulted(size(250, 1024)),
  hermes: defaulted(size(250, 1024)),
  mysql: defaulted(size(250, 768)),
  objectStore: defaulted(size(100, 256)),
  redis: defaulted(size(50, 64)),
  teamRedis: defaulted(size(50, 64)),
});

export const storage = defaulted({
  replicas: integer(1, 20).optional(),
  volumes: defaulted({
    mysql: volumeSize.default(5),
    objectStore: volumeSize.default(10),
    redis: volumeSize.default(1),
    teamRedis: volumeSize.default(1),
    workspaces: volumeSize.default(50),
  }),
  manifest: matching(/./, "but must be the path of a copy of Longhorn's manifest").optional(),
  manifestSha256: sha256.optional(),
});

const endpoint = scalar("but must be an address such as https://fsn1.your-objectstorage.com", (text) => {
  const url = URL.parse(text.includes("://") ? text : `https://${text}`);
  if (!url || !/^https?:\/\/[\w.:[\]-]+$/.test(url.origin)) return undefined;
  return url.href === `${url.origin}/` ? url.origin : new Refusal(`but may hold only a host; use ${url.origin}`);
});

export const objectStorage = section({
  endpoint,
  bucket: word(/^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/, "but must be a bucket name of 3 to 63 letters, digits and .-"),
  region: word(/^[a-z0-9-]+$/, "but must be a region such as fsn1").default(""),
  accessKey: credential(3),
  secretKey: credential(8),
  discardBuiltIn: flag.default(false),
}).optional();

export const app = defaulted({
  openRegistration: flag.default(false),
  clusterAdmin: flag.default(false),
  instancesPerRuntime: integer(1, 100).default(10),
});
