/** How long `up` waits for nodes. */
import { defaulted, integer } from "../values";

export const timeouts = defaulted({
  joinSeconds: integer(5, 86_400)
    .default(900)
    .describe("How long a node may take to join, or to come back from an update."),
  drainSeconds: integer(5, 86_400)
    .default(1800)
    .describe("How long a node may take to hand over its replicas, and again its pods."),
}).describe("How long `up` waits for nodes.");
