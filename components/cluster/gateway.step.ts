import { finishServer, type ServerRef } from "../hetzner/servers";
import type { StepLogic } from "../steps/logic";

/** Finishes a half-created gateway, without which no private node could download anything. */
export const gatewayReady: StepLogic<{ server: ServerRef }> = {
  async apply({ server }, _olds, { hetzner }) {
    await finishServer(hetzner, server);
    return {};
  },
};
