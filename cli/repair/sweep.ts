/** Deletes the objects of one name that no state has, such as those of a stack whose state is lost. */
import { z } from "zod";
import { commandLine } from "../../config/environment/invocation";
import { listAutoscaled, sweepAutoscaled } from "../../operations/autoscaler/servers";
import { retry, waitFor } from "../../operations/base/wait";
import { HetznerError, type HetznerApi } from "../../operations/hetzner/api";
import { COLLECTIONS, readInventory, type FoundObject } from "../../operations/hetzner/inventory";
import { objectKey } from "../../plan/fleet/project";
import { LABELS } from "../../plan/names/labels";
import { ownerOf, stands } from "./compare";
import type { Repair } from "./mend";

/** Deletes those of one kind, and waits until they are gone. Returns the protected ones, which stay. */
async function removeAll(api: HetznerApi, fleet: string, collection: string, objects: FoundObject[]) {
  const wait = { goal: `the ${collection} to be deleted`, seconds: 300, advice: "Run this again to go on." };
  const kept: FoundObject[] = [];
  for (const one of objects) {
    await retry(wait, () =>
      api.call("DELETE", `/${collection}/${one.id}`).catch((error: unknown) => {
        const code = error instanceof HetznerError ? error.code : "";
        if (code === "protected") kept.push(one);
        else if (code !== "not_found") throw error;
      }),
    );
  }
  await waitFor(wait, async () => {
    const listed = await api.list(collection, z.object({ id: z.number() }), `${LABELS.cluster}=${fleet}`);
    return objects.find((one) => !kept.includes(one) && listed.some(({ id }) => String(id) === one.id))?.key;
  });
  return kept;
}

export async function sweep({ api, store, fleet, dryRun, say }: Repair): Promise<void> {
  const [state, others, found] = await Promise.all([store.read(), store.others(), readInventory(api, fleet)]);
  const { resources } = state.deployment;
  for (const [stack, held] of others) {
    if (found.some((one) => held.some((recorded) => stands(recorded, one)) || ownerOf(held, found) === "this stack")) {
      throw new Error(`The objects of the name ${fleet} belong to the stack ${stack}, so none is deleted.`);
    }
  }
  const isOurs = ownerOf(resources, found) === "this stack";
  // `destroy` deletes the founded marker before any server.
  if (isOurs && found.some(({ own }) => own?.labels[LABELS.role] === "founded")) {
    throw new Error(
      `${fleet} is this stack, and its cluster is in use, so nothing is deleted. ` +
        `Run \`${commandLine("repair")}\` to take back what the state lacks, or \`pulumi destroy\` first.`,
    );
  }

  const isDoomed = (one: FoundObject) => one.own && !resources.some((held) => stands(held, one));
  const doomed = found.filter(isDoomed);
  // While the state has the step that deletes the autoscaled servers, they are left to `destroy`.
  const isLeftToStep = isOurs && resources.some(({ type }) => type.endsWith(":AutoscaledServers"));
  const bought = isLeftToStep ? [] : await listAutoscaled(api, fleet);
  const keys = [...doomed.map(({ key }) => key), ...bought.map(({ name }) => objectKey("Server", name))];
  if (keys.length === 0) {
    say(`Hetzner has nothing of the name ${fleet} that the state lacks.`);
    return;
  }
  const verb = dryRun ? "would delete" : "deletes";
  say([`This ${verb} at Hetzner, with all the data on them:`, ...keys].join("\n  - "));
  if (dryRun) {
    say(`Nothing was deleted. To do it, run \`${commandLine("repair", "--sweep", fleet, "--yes")}\`.`);
    return;
  }

  const protectedKeys: string[] = [];
  for (const collection of Object.values(COLLECTIONS)) {
    const objects = doomed.filter(({ own }) => own?.collection === collection);
    protectedKeys.push(...(await removeAll(api, fleet, collection, objects)).map(({ key }) => key));
    // The autoscaler has ended with the servers, so it replaces none of these.
    if (collection === COLLECTIONS.Server && !isLeftToStep) await sweepAutoscaled(api, fleet);
  }
  if (protectedKeys.length > 0) {
    throw new Error(
      `These are protected in the Hetzner console, so they stay and still bill: ${protectedKeys.join(", ")}.`,
    );
  }
  say("All of them are deleted.");
}
