/** What runs on the cluster, how large it is, and where its data goes. */
import { defaulted, flag, integer, matching, section, word } from "../values";
import { cpu, memory, volumeSize } from "../values/quantities";
import { appEnv } from "./app-env";
import { sha256 } from "./release";
import { BUCKET_KEYS } from "./s3";

function size(cpuMilli: number, memoryMib: number) {
  return {
    cpu: cpu.default(cpuMilli).describe("The CPU that each pod requests."),
    memory: memory.default(memoryMib).describe("The memory that each pod requests."),
    cpuLimit: cpu.optional().describe("By default 8 times the request, and a whole core at least."),
    memoryLimit: memory.optional().describe("By default 4 times the request."),
    pool: word(/^\S+$/, "but must name a pool").optional().describe("The only pool in which it runs, tainted or not."),
  };
}

const replicas = (usual: string) => integer(1, 100).optional().describe(`How many pods. By default ${usual}.`);
const PER_NODE = "one for each node that takes them, up to 3";

export const workloads = defaulted({
  app: defaulted({ ...size(200, 256), replicas: replicas(PER_NODE) }).describe("ClawManager itself, and its Jobs."),
  edge: defaulted({ ...size(100, 128), replicas: replicas(PER_NODE) }).describe("Traefik."),
  skillScanner: defaulted({ ...size(100, 512), replicas: replicas("1") }).describe("The scanner of uploaded skills."),
  openclaw: defaulted(size(250, 1024)).describe("The OpenClaw runtime, which ClawManager scales itself."),
  hermes: defaulted(size(250, 1024)).describe("The Hermes runtime, which ClawManager scales itself."),
  mysql: defaulted(size(250, 768)).describe("The database."),
  objectStore: defaulted(size(100, 256)).describe("The built-in S3 store."),
  redis: defaulted(size(50, 64)).describe("The platform's Redis."),
  teamRedis: defaulted(size(50, 64)).describe("The Redis of the agents' teams."),
}).describe("The size and place of each workload.");

export const storage = defaulted({
  replicas: integer(1, 20).optional().describe("Copies of each volume. By default one for each storage node, up to 3."),
  volumes: defaulted({
    mysql: volumeSize.default(5).describe("The database."),
    objectStore: volumeSize.default(10).describe("Skill packages."),
    redis: volumeSize.default(1).describe("The platform's Redis."),
    teamRedis: volumeSize.default(1).describe("The Redis of the agents' teams."),
    workspaces: volumeSize.default(50).describe("The workspaces of the agents in the shared runtimes."),
  }).describe("The sizes of the platform's claims. They can grow, but not shrink."),
  encrypted: flag.default(false).describe("Whether Longhorn encrypts every volume. It cannot change once deployed."),
  manifest: matching(/./, "but must be the path of a copy of Longhorn's manifest")
    .optional()
    .describe("The path of a copy of Longhorn's manifest, in place of the download."),
  manifestSha256: sha256.optional().describe("That copy's checksum, if it is not the released file."),
}).describe("Longhorn and the claims.");

export const objectStorage = section({
  ...BUCKET_KEYS,
  region: BUCKET_KEYS.region.default("").describe("The region that requests are signed for."),
  discardBuiltIn: flag.default(false).describe("Confirms that a built-in store with data in it is to be deleted."),
})
  .optional()
  .describe("Your own S3 bucket for skill packages, in place of the built-in store. Backups do not cover it.");

export const app = defaulted({
  openRegistration: flag.default(false).describe("Whether anyone who reaches the site may make an account."),
  clusterAdmin: flag
    .default(false)
    .describe("Gives the app cluster-admin, for a release that needs more than its role."),
  instancesPerRuntime: integer(1, 100).default(10).describe("How many agents share one runtime pod."),
  env: appEnv.describe("Further variables for ClawManager's server. All are kept in a Secret."),
  upgradePools: flag
    .default(false)
    .describe("Lets the app upgrade OpenClaw into a copy of its runtime, which config then no longer describes."),
  instanceNetworkLock: flag
    .default(false)
    .describe("Has the app confine each new Pro agent to its proxy, until that instance is next started."),
}).describe("ClawManager's own settings.");
