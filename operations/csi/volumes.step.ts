/** The driver's volumes are in no Pulumi state, and would bill on after the cluster has gone. */
import { z } from "zod";
import { fleetLabel } from "../../plan/names/csi";
import type { StepLogic } from "../base/step";
import { waitFor } from "../base/wait";
import type { HetznerApi } from "../hetzner/api";

const volume = z.object({
  id: z.number(),
  name: z.string(),
  size: z.number(),
  labels: z.record(z.string(), z.string()),
  protection: z.object({ delete: z.boolean() }),
});
type Volume = z.output<typeof volume>;

const volumesOf = (hetzner: HetznerApi, fleet: string): Promise<Volume[]> =>
  hetzner.list("volumes", volume, `${fleetLabel(fleet)},managed-by=csi-driver`);

const show = (volumes: Volume[]): string =>
  volumes.map(({ name, size, labels }) => `${name} (${size} GB, claim ${labels["pvc-name"] ?? "unknown"})`).join(", ");

/**
 * Deletes the driver's volumes. It runs after the servers are deleted, which has stopped the driver and detached every
 * volume, so it needs no cluster.
 */
export const csiVolumes: StepLogic<{ fleet: string }, { earlier: number[] }> = {
  // What an earlier stack of the same name has left is not ours to delete.
  apply: async ({ fleet }, olds, { hetzner }) => ({
    earlier: olds?.earlier ?? (await volumesOf(hetzner, fleet)).map(({ id }) => id),
  }),

  async remove({ fleet, earlier }, { hetzner }) {
    const isKept = ({ id, protection }: Volume): boolean => protection.delete || earlier.includes(id);
    const all = await volumesOf(hetzner, fleet);
    const [kept, doomed] = [all.filter(isKept), all.filter((one) => !isKept(one))];
    if (doomed.length > 0 && (await hetzner.list("servers", z.unknown(), fleetLabel(fleet))).length > 0) {
      throw new Error(
        `The CSI driver is gone, but the cluster lives on and these volumes of its claims still bill: ${show(doomed)}. ` +
          "Put clawfleet:csi back, or delete or protect them in the Hetzner console; then run this again.",
      );
    }
    const advice = `These still bill unless a second \`pulumi destroy\` removes them: ${show(doomed)}.`;
    await waitFor({ goal: "the CSI driver's volumes to be deleted", seconds: 120, advice }, async () => {
      // They are listed again, since an earlier try may have failed halfway on a volume that was still being detached.
      for (const one of await volumesOf(hetzner, fleet)) {
        if (!isKept(one)) await hetzner.call("DELETE", `/volumes/${one.id}`);
      }
      return undefined;
    });
    if (doomed.length > 0) console.log(`Deleted the CSI driver's volumes: ${show(doomed)}.`);
    if (kept.length > 0) {
      console.error(
        `These volumes are protected or older than this stack, so they stay and still bill: ${show(kept)}.`,
      );
    }
  },
};
