import { z } from "zod";
import { fleetLabel } from "../../plan/names/csi";
import type { StepLogic } from "../base/step";
import { HetznerApi, HetznerError } from "../hetzner/api";

export interface TokenInputs {
  token: string;
  endpoint: string;
  fleet: string;
}

/** What is wrong with a token, if anything. */
async function tokenProblem({ fleet, ...access }: TokenInputs, ours: HetznerApi): Promise<string | undefined> {
  const theirs = new HetznerApi(access);
  const networks = async (api: HetznerApi) =>
    (await api.list("networks", z.object({ id: z.number() }), fleetLabel(fleet))).map(({ id }) => id).join();
  try {
    if ((await networks(theirs)) !== (await networks(ours))) return "it belongs to another Hetzner project";
    // Only a refused write shows that a token is read-only. This request is empty, so it creates nothing.
    await theirs.call("POST", "/volumes", {});
  } catch (error) {
    const code = error instanceof HetznerError ? error.code : "";
    if (code === "unauthorized") return "Hetzner does not know it";
    if (code === "token_readonly" || code === "forbidden") return "it may only read";
    if (code !== "invalid_input") throw error;
  }
  return undefined;
}

/**
 * Checks a token before a program in the cluster gets it, which would start with any, and fail only at its first write.
 * @param key the token's key in config
 */
export const tokenStep = (key: string): StepLogic<TokenInputs> => ({
  incidental: ["endpoint"],
  async apply(inputs, _olds, { hetzner }) {
    const flaw = await tokenProblem(inputs, hetzner);
    if (flaw === undefined) return {};
    throw new Error(
      `${key} cannot be used: ${flaw}. Make a Read & Write token in this stack's project, ` +
        `then run \`pulumi config set --secret --path ${key}\`.`,
    );
  },
});
