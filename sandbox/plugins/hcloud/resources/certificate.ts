import type { Certificate } from "../../../hetzner/core/types";
import { ignoring } from "../core/client";
import { computed, identifying, labelsField, required, text } from "../core/fields";
import { putNameAndLabels, type Named, type Resource } from "../core/resource";

type State = Named & { domainNames: string[]; type?: string };

const stateOf = ({ name, labels, domain_names, type }: Certificate): State => ({
  name,
  labels,
  type,
  domainNames: domain_names,
});

/** From the provider's documented calls: the traces have no certificate. */
export const managedCertificate: Resource<State> = {
  fields: {
    name: text(required),
    labels: labelsField(),
    domainNames: text({ many: "set", ...identifying }),
    type: text(computed),
  },
  async create(client, { name, labels, domainNames }, exists) {
    const reply = await client.send("POST", "/certificates", {
      name,
      labels,
      type: "managed",
      domain_names: domainNames,
    });
    exists(reply.certificate.id);
    await client.settle(reply);
    return stateOf(await client.get("certificate", reply.certificate.id));
  },
  async read(client, { id }) {
    const found = await client.find("certificate", id);
    return found && stateOf(found);
  },
  async update(client, edit) {
    await putNameAndLabels(client, `/certificates/${edit.want.id}`, edit);
    return stateOf(await client.get("certificate", edit.want.id));
  },
  remove: (client, { id }) => ignoring(client.send("DELETE", `/certificates/${id}`), "not_found"),
};
