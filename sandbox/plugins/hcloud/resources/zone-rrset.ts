import type { Rrset } from "../../../hetzner/core/types";
import { ignoring } from "../core/client";
import { alwaysOff, block, identifying, labelsField, number, required, text } from "../core/fields";
import { nameAndLabels, type Named, type Resource } from "../core/resource";

type State = Named & {
  zone: string;
  type: string;
  ttl?: number | null;
  records: Rrset["records"];
  changeProtection?: boolean;
};

const stateOf = ({ name, type, ttl, labels, records, protection }: Rrset) => ({
  ...{ name, type, ttl, labels, records },
  changeProtection: protection.change,
});

const pathOf = ({ zone = "", id }: { zone?: string; id: string }) => `/zones/${zone}/rrsets/${id}`;

export const zoneRrset: Resource<State> = {
  framework: true,
  fields: {
    zone: text(identifying),
    name: text(identifying),
    type: text(identifying),
    ttl: number(),
    labels: labelsField("Invalid label. "),
    records: block({ value: text(required), comment: text() }, { many: "set", ...required }),
    changeProtection: { ...alwaysOff, default: undefined, computed: "always" },
  },
  checkInputs: ({ records }) =>
    Array.isArray(records) && records.length === 0
      ? "Invalid Attribute Value. Attribute records set must contain at least 1 elements, got: 0"
      : undefined,
  async create(client, { zone, name, type, ttl, labels, records }, exists) {
    const reply = await client.send("POST", `/zones/${zone}/rrsets`, { name, type, ttl, labels, records });
    const path = pathOf({ zone, id: reply.rrset.id });
    exists(reply.rrset.id);
    await client.settle(reply);
    return stateOf((await client.send("GET", path)).rrset);
  },
  async read(client, state) {
    const reply = await ignoring(client.send("GET", pathOf(state)), "not_found");
    return reply && stateOf(reply.rrset);
  },
  async update(client, edit) {
    const { want, changed } = edit;
    const path = pathOf(want);
    if (changed("ttl")) await client.act(path, "change_ttl", { ttl: want.ttl ?? null });
    if (changed("records")) await client.act(path, "set_records", { records: want.records });
    const { rrset } = await client.send("PUT", path, nameAndLabels(edit));
    return stateOf(rrset);
  },
  async remove(client, state) {
    const reply = await ignoring(client.send("DELETE", pathOf(state)), "not_found");
    if (reply) await client.settle(reply);
  },
};
