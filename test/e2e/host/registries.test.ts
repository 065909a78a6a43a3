import { expect } from "chai";
import { parse } from "yaml";
import { bundleOf, userDataOf } from "./fleet";
import type { Machine } from "./machine";
import { closeNamespaces, succeeded } from "./namespace";
import { Site } from "./site";
import { update } from "./updating";

const FILE = "/etc/rancher/k3s/registries.yaml";
const login = (password: string) => ({ registries: { "ghcr.io": { username: "claw", password } } });
const passwordOn = (machine: Machine) =>
  (parse(machine.read(FILE)) as { configs?: Record<string, { auth: { password: string } }> }).configs?.["ghcr.io"]?.auth
    .password;

describe("a registry's login", () => {
  afterEach(closeNamespaces);

  for (const kind of ["joiner", "agent"] as const) {
    it(`reaches the ${kind} encrypted, changes, survives a rollback and goes`, async () => {
      const [first, second] = ["first-password", `'"$(touch /run/hit)\n{"json": "key"}`];
      const userData = await userDataOf(kind, login(first));
      const { machine } = await Site.booted(userData);
      expect([passwordOn(machine), machine.mode(FILE)]).to.deep.equal([first, "0600"]);
      expect(userData + JSON.stringify(bundleOf(kind, login(first)))).to.not.include(first);

      succeeded(await update(machine, bundleOf(kind, login(second))));
      expect([passwordOn(machine), machine.has("/run/hit")]).to.deep.equal([second, false]);
      const crashing = { ...login(first), k3s: { "kubelet-arg": "stand-in=crashing" } };
      expect((await update(machine, bundleOf(kind, crashing))).code).to.equal(1);
      expect(passwordOn(machine)).to.equal(second);
      succeeded(await update(machine, bundleOf(kind)));
      expect([passwordOn(machine), machine.has("/etc/clawfleet/registries.sealed")]).to.deep.equal([undefined, false]);
    });
  }
});
