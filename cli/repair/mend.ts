/** Makes a stack's state agree with Hetzner. It changes nothing at Hetzner. */
import { z } from "zod";
import { commandLine } from "../../config/environment/invocation";
import { UNKNOWN } from "../../operations/base/step";
import type { HetznerApi } from "../../operations/hetzner/api";
import { readInventory, type FoundObject } from "../../operations/hetzner/inventory";
import { ANOTHER_PROJECT } from "../../plan/checks/another-project";
import { LABELS } from "../../plan/names/labels";
import { textAt } from "../report/preview";
import { ownerOf, strays, twinOf, vanished } from "./compare";
import type { StackStore } from "./stack";
import { kindOf, labelOf, record, settle, type Resource, type State } from "./state";

export interface Repair {
  api: HetznerApi;
  store: StackStore;
  /** The stack's `name`, which its objects carry as a label. */
  fleet: string;
  /** Whether it has DNS records, which carry none. */
  hasRecords?: boolean;
  /** A stack on the user's own cluster has nothing at Hetzner, and no token. */
  ownCluster?: boolean;
  dryRun?: boolean;
  say: (line: string) => void;
}

const keysOf = (objects: FoundObject[]): string => objects.map(({ key }) => key).join(", ");

const notOurs = (fleet: string): string =>
  `The objects of the name ${fleet} at Hetzner were not made from this stack's state, so none is taken. If another ` +
  "stack has that name, give this one another clawfleet:name. If the state is lost, import a copy of it with " +
  "`pulumi stack import` and run this again; or restore a backup into a stack of another name, and then delete the " +
  `old objects with \`${commandLine("repair", "--sweep", fleet)}\`. docs/repair.md has the steps.`;

const undeclared = (fleet: string, objects: FoundObject[]): string =>
  `These are this stack's, but config does not have them any more: ${keysOf(objects)}. Take back the edit that ` +
  `removed them, run \`${commandLine("repair")}\` and \`pulumi up\`, and then make the edit again, so that each node is ` +
  `drained. To tear everything down instead, run \`pulumi destroy\`, \`${commandLine("repair", "--sweep", fleet)}\` and, ` +
  "if the first failed, `pulumi destroy` again.";

const values = z.array(z.object({ value: z.string() }));

/** A record set has no label, so it counts as ours only if it holds exactly our addresses. */
async function recordSetId(api: HetznerApi, { inputs }: Resource): Promise<string | undefined> {
  const id = [inputs.name, inputs.type].join("/");
  const reply = z.object({ rrset: z.object({ records: values }) }).optional();
  const found = reply.parse(await api.find(`/zones/${String(inputs.zone)}/rrsets/${id}`))?.rrset.records;
  return JSON.stringify(found) === JSON.stringify(values.parse(inputs.records)) ? id : undefined;
}

/** Records those of these creates that have happened already, and returns their URNs. */
async function takeBack({ api, say }: Repair, state: State, creates: Resource[], found: FoundObject[]) {
  const urns: string[] = [];
  for (const declared of creates) {
    // Its turn comes once that which it refers to is back.
    if (JSON.stringify(declared.inputs).includes(UNKNOWN)) continue;
    const twin = twinOf(declared, strays(state.deployment.resources, found));
    const id = kindOf(declared) === "ZoneRrset" ? await recordSetId(api, declared) : twin?.id;
    if (id === undefined) continue;
    record(state, declared, id);
    urns.push(declared.urn);
    say(`${labelOf(declared)} is now in the state.`);
  }
  return urns;
}

/** Only the program knows an object's place in the state, so each round asks a preview. */
async function takeBackDeclared(repair: Repair, found: FoundObject[]): Promise<void> {
  const { store, fleet, hasRecords } = repair;
  // A refresh can drop again what was just taken back, so the rounds have an end.
  for (let round = 0; round < 8; round++) {
    const state = await store.read();
    const { resources } = state.deployment;
    const left = strays(resources, found);
    const lacksRecords = hasRecords && resources.filter((one) => kindOf(one) === "ZoneRrset").length < 2;
    if (left.length === 0 && !lacksRecords) return;

    const { creates, errors } = await store.preview();
    const urns = await takeBack(repair, state, creates, found);
    if (urns.length === 0) {
      // A part that config does not have, such as a route, may be the user's own. It costs nothing.
      const whole = left.filter(({ own }) => own);
      if (whole.length === 0) return;
      throw new Error(
        errors.length > 0
          ? `${keysOf(whole)} could not be placed, as the preview fails:\n${errors.join("\n")}`
          : undeclared(fleet, whole),
      );
    }
    await store.write(state);
    await store.refresh(urns);
  }
  throw new Error(`Hetzner's answers keep failing; run \`${commandLine("repair")}\` again later.`);
}

export async function mend(repair: Repair): Promise<void> {
  const { api, store, ownCluster, dryRun, say } = repair;
  const state = await store.read();
  const { resources, pending_operations: pending } = state.deployment;
  // An edit of the name is refused, but may still be in config.
  const fleet = resources.map(({ inputs }) => textAt(inputs, "labels", LABELS.cluster)).find(Boolean) ?? repair.fleet;
  const found = ownCluster ? [] : await readInventory(api, fleet);
  const interrupted = pending.length;
  const { creating, changing, deleting } = settle(state);

  // A killed `destroy` may have deleted the last of them.
  const owner = ownerOf(
    resources.filter((one) => found.length > 0 || !changing.includes(one)),
    found,
    creating,
  );
  if (owner !== "this stack") throw new Error(owner === "another project" ? ANOTHER_PROJECT : notOurs(fleet));

  const gone = vanished(resources, found);
  const plan = [
    ...(interrupted > 0 ? [`end the ${interrupted} operations that a killed run left pending`] : []),
    ...gone.map((one) => `forget ${labelOf(one)}, which Hetzner no longer has`),
    ...strays(resources, found).map(({ key }) => `take back ${key}, if config has it`),
  ];
  if (plan.length > 0) say([`This ${dryRun ? "would change" : "changes"} only the state:`, ...plan].join("\n  - "));
  else say("The state has every object that carries this stack's name.");
  if (dryRun) return;

  const made = await takeBack(repair, state, creating, found);
  if (interrupted > 0) await store.write(state);
  await store.refresh([...new Set([...made, ...[...changing, ...gone].map(({ urn }) => urn)])]);
  await takeBackDeclared({ ...repair, fleet }, found);
  // Last, since only this needs the cluster.
  await store.refresh(deleting.map(({ urn }) => urn)).catch(() => {
    const what = deleting.map(labelOf).join(", ");
    say(
      `The cluster could not be asked whether it still has ${what}. To keep that, run \`pulumi up --refresh\` once it answers.`,
    );
  });
  say("The state is whole; run `pulumi up` or `pulumi destroy`.");
}
