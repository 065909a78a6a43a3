import type { SshKey } from "../../../hetzner/core/types";
import { ignoring } from "../core/client";
import { computed, identifying, labelsField, required, text } from "../core/fields";
import { nameAndLabels, type Named, type Resource } from "../core/resource";

type State = Named & { publicKey: string; fingerprint?: string };

const stateOf = ({ name, labels, fingerprint }: SshKey) => ({ name, labels, fingerprint });

export const sshKey: Resource<State> = {
  framework: true,
  fields: {
    name: text(required),
    publicKey: text(identifying),
    labels: labelsField("Invalid label. "),
    fingerprint: text(computed),
  },
  async create(client, { name, labels, publicKey }, exists) {
    const { ssh_key } = await client.send("POST", "/ssh_keys", { name, public_key: publicKey, labels });
    exists(ssh_key.id);
    return stateOf(ssh_key);
  },
  async read(client, { id, publicKey }) {
    const key = await client.find("ssh_key", id);
    return key && { ...stateOf(key), publicKey: publicKey ?? key.public_key };
  },
  update: async (client, edit) =>
    stateOf((await client.send("PUT", `/ssh_keys/${edit.old.id}`, nameAndLabels(edit))).ssh_key),
  remove: (client, { id }) => ignoring(client.send("DELETE", `/ssh_keys/${id}`), "not_found"),
};
