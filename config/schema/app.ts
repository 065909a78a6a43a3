/** ClawManager's own settings. */
import { defaulted, flag, integer, list, word } from "../values";
import { appEnv } from "./app-env";

export const app = defaulted({
  openRegistration: flag.default(false).describe("Whether anyone who reaches the site may make an account."),
  clusterAdmin: flag
    .default(false)
    .describe("Gives the app cluster-admin, for a release that needs more than its role."),
  agentPools: list(word(/^\S+$/, "but must name a pool"))
    .default([])
    .describe("The pools that run the users' agents, and nothing of the platform. By default all share the nodes."),
  instancesPerRuntime: integer(1, 100).default(10).describe("How many agents share one runtime pod."),
  env: appEnv.describe("Further variables for ClawManager's server. All are kept in a Secret."),
  upgradePools: flag
    .default(false)
    .describe("Lets the app upgrade OpenClaw into a copy of its runtime, which config then no longer describes."),
  instanceNetworkLock: flag
    .default(false)
    .describe("Has the app confine each new Pro agent to its proxy, until that instance is next started."),
}).describe("ClawManager's own settings.");
