/** ClawManager's own settings. */
import { defaulted, flag, integer, list, word } from "../values";
import { foreignNamespaces, privateServers } from "./app-access";
import { appEnv } from "./app-env";
import { certificates } from "./tls";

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
  privateServers: privateServers.describe(
    "Servers with private addresses that the app may connect to, such as a directory or a model server. Agents may not.",
  ),
  caCertificates: certificates("but must be the PEM text of one or more certificates, with no key")
    .optional()
    .describe("The certificates of your own CAs, which the app then trusts beside the public ones."),
  secretNamespaces: foreignNamespaces.describe(
    "Further namespaces in which the app may read Secrets, such as the keys of models.",
  ),
  upgradePools: flag
    .default(false)
    .describe("Lets the app upgrade OpenClaw into a copy of its runtime, which config then no longer describes."),
  instanceNetworkLock: flag
    .default(false)
    .describe("Closes the internet to all Pro desktops, which then reach it only through the app's proxy."),
}).describe("ClawManager's own settings.");
