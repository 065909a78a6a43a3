/** Longhorn and the sizes of the claims. */
import { defaulted, flag, integer, matching } from "../values";
import { volumeSize } from "../values/quantities";
import { allPools, countNodes, platformStorage, POOL_KEYS } from "./pools";
import { sha256 } from "./release";
import { rule, type Rule } from "./rule";

export const storage = defaulted({
  replicas: integer(1, 20)
    .optional()
    .describe("Copies of each volume. By default one for each storage node outside app.agentPools, up to 3."),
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

const replicasHaveNodes = rule([...POOL_KEYS, "storage"], function* (config) {
  const nodes = countNodes(platformStorage(allPools(config)));
  const { replicas } = config.storage;
  if (nodes >= (replicas ?? 1)) return;
  const where = config.app.agentPools.length > 0 ? " outside app.agentPools" : "";
  const fix = `but each replica needs a storage node of its own${where}, and there ${nodes === 1 ? "is" : "are"} ${nodes}`;
  const orLower = nodes > 0 ? `lower it to ${nodes}, or ` : "";
  yield { key: "storage.replicas", value: replicas ?? 1, fix: `${fix}; ${orLower}add nodes with storage: true` };
});

export const STORAGE_RULES: Rule[] = [replicasHaveNodes];
