import { expect } from "chai";
import { findId } from "../../cli/repair/lookup";
import { exportedState, settle } from "../../cli/repair/state";
import { HetznerApi } from "../../components/hetzner/api";
import { startHetzner } from "../../sandbox/hetzner";

const resource = (type: string, name: string, inputs: Record<string, unknown> = {}) => ({
  urn: `urn::${type}::${name}`,
  type,
  inputs,
});

describe("repair", () => {
  it("records what was made, reads again what was changing, and forgets the rest", async () => {
    const [made, unmade, going] = ["made", "unmade", "going"].map((name) =>
      resource("hcloud:index/server:Server", name, {
        userData: { plaintext: JSON.stringify("#cloud-config\n# v1\n") },
      }),
    );
    const member = resource("pulumi-nodejs:dynamic/clawfleet:Member", "leaving");
    const pending = [
      ...[made, unmade, resource("kubernetes:core/v1:Secret", "secret")].map((one) => ({
        type: "creating",
        resource: one,
      })),
      ...[going, member].map((one) => ({ type: "deleting", resource: one })),
    ];
    const before = exportedState.parse({
      version: 3,
      deployment: { resources: [going, member], pending_operations: pending },
    });
    const { state, refresh } = await settle(before, ({ urn }) =>
      Promise.resolve(urn.endsWith("unmade") ? undefined : "42"),
    );
    expect(refresh).to.deep.equal([made?.urn, going?.urn]);
    expect(state.deployment.resources.map(({ id, initErrors }) => [id, Boolean(initErrors)])).to.deep.equal([
      [undefined, false],
      [undefined, true],
      ["42", false],
    ]);
    expect(state.deployment.resources.at(-1)?.outputs).to.include({ userData: "beuwmlzcyPfEcp2gCB9KlcP95W8=" });
    expect(state).to.deep.nested.include({ version: 3, "deployment.pending_operations": [] });
  });

  it("finds objects at Hetzner by name and labels, and parts by their owner", async () => {
    const hetzner = await startHetzner({ delays: { default: 0 } });
    try {
      const api = new HetznerApi(hetzner);
      const labels = { "clawfleet/cluster": "ours" };
      await api.call("POST", "/networks", { name: "net", ip_range: "10.0.0.0/16", labels });
      await api.call("POST", "/load_balancers", { name: "lb", load_balancer_type: "lb11", location: "fsn1", labels });
      const [networkId, loadBalancerId] = [
        ...hetzner.project.networks.keys(),
        ...hetzner.project.loadBalancers.keys(),
      ].map(String);
      await api.act(`/networks/${networkId ?? ""}/actions/add_subnet`, {
        type: "cloud",
        network_zone: "eu-central",
        ip_range: "10.0.1.0/24",
      });
      await api.act(`/load_balancers/${loadBalancerId ?? ""}/actions/add_service`, {
        protocol: "tcp",
        listen_port: 80,
        destination_port: 80,
      });
      hetzner.addZone("example.com");
      await api.act(`/networks/${networkId ?? ""}/actions/add_route`, {
        destination: "0.0.0.0/0",
        gateway: "10.0.1.9",
      });
      await api.act("/volumes", { name: "disk", labels, size: 10, location: "fsn1" });
      await api.act("/certificates", { name: "cert", labels, type: "managed", domain_names: ["a.example.com"] });
      const [volumeId, certificateId] = [...hetzner.project.volumes.keys(), ...hetzner.project.certificates.keys()].map(
        String,
      );
      await api.act("/zones/example.com/rrsets", { name: "claw", type: "A", records: [{ value: "192.0.2.1" }] });

      const CASES: [string, Record<string, unknown>, object, string | undefined][] = [
        ["Network", { name: "net", labels }, { labels: { "clawfleet/cluster": "theirs" } }, networkId],
        [
          "NetworkSubnet",
          { networkId, ipRange: "10.0.1.0/24" },
          { ipRange: "10.0.2.0/24" },
          `${networkId ?? ""}-10.0.1.0/24`,
        ],
        ["LoadBalancerService", { loadBalancerId, listenPort: 80 }, { listenPort: 443 }, `${loadBalancerId ?? ""}__80`],
        [
          "NetworkRoute",
          { networkId, destination: "0.0.0.0/0" },
          { destination: "10.9.0.0/16" },
          `${networkId ?? ""}-0.0.0.0/0`,
        ],
        ["Volume", { name: "disk", labels }, { name: "other" }, volumeId],
        ["ManagedCertificate", { name: "cert", labels }, { name: "other" }, certificateId],
        ["ZoneRrset", { zone: "example.com", name: "claw", type: "A" }, { type: "AAAA" }, "claw/A"],
      ];
      for (const [kind, inputs, other, id] of CASES) {
        const find = (given: Record<string, unknown>) => findId(api, resource(`hcloud:index:${kind}`, "x", given));
        expect([await find(inputs), await find({ ...inputs, ...other })], kind).to.deep.equal([id, undefined]);
      }
    } finally {
      await hetzner.stop();
    }
  });
});
