import { flag } from "../values";

export const protect = flag
  .default(false)
  .describe("Whether `destroy`, and the loss of a claim or the network, are refused.");
