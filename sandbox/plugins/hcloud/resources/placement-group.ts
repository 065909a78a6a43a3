import type { PlacementGroup } from "../../../hetzner/core/types";
import { ignoring } from "../core/client";
import { aValid, computed, labelsField, number, required, text } from "../core/fields";
import { putNameAndLabels, type Named, type Resource } from "../core/resource";

type State = Named & { type: string; servers?: number[] };

const stateOf = ({ name, labels, type, servers }: PlacementGroup): State => ({ name, labels, type, servers });

export const placementGroup: Resource<State> = {
  fields: {
    name: text(required),
    type: text({ ...required, check: aValid("placement group type", "spread") }),
    labels: labelsField(),
    servers: number({ many: "set", ...computed }),
  },
  async create(client, { name, labels, type }, exists) {
    const { id } = (await client.send("POST", "/placement_groups", { name, labels, type })).placement_group;
    exists(id);
    return stateOf(await client.get("placement_group", id));
  },
  async read(client, { id }) {
    const group = await client.find("placement_group", id);
    return group && stateOf(group);
  },
  async update(client, edit) {
    const { id } = await client.get("placement_group", edit.old.id);
    await putNameAndLabels(client, `/placement_groups/${id}`, edit);
    return stateOf(await client.get("placement_group", id));
  },
  remove: (client, { id }) => ignoring(client.send("DELETE", `/placement_groups/${id}`), "not_found"),
};
