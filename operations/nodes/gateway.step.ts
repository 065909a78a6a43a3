import type { StepLogic } from "../base/step";
import { finishServer, type ServerRef } from "../hetzner/servers";

/** Finishes a half-created gateway, without which no private node could download anything. */
export const gatewayReady: StepLogic<{ server: ServerRef }> = {
  async apply({ server }, _olds, { hetzner }) {
    await finishServer(hetzner, server);
    return {};
  },
};
