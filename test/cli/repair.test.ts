import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect } from "chai";
import { dropCutNotes } from "../../cli/repair/cut-notes";
import { mend, type Repair } from "../../cli/repair/mend";
import type { StackStore } from "../../cli/repair/stack";
import { exportedState, type Resource, type State } from "../../cli/repair/state";
import { sweep } from "../../cli/repair/sweep";
import { UNKNOWN } from "../../operations/base/step";
import { STEPS } from "../../operations/provider";
import { HetznerApi } from "../../operations/hetzner/api";
import { readInventory } from "../../operations/hetzner/inventory";
import { explainMissing } from "../../operations/hetzner/missing";
import { startHetzner, type Hetzner } from "../../sandbox/hetzner";
import { messageOf } from "../../sandbox/system/log";
import { sshKey } from "../e2e/host/fleet";

const FLEET = "ours";
const labels = { "clawfleet/cluster": FLEET };
const PUBLIC_KEY = sshKey(1);

const declare = (type: string, name: string, inputs: Resource["inputs"] = {}): Resource => ({
  urn: `urn::${type}::${name}`,
  type,
  inputs,
});
const hcloud = (kind: string, inputs: Resource["inputs"]) => declare(`hcloud:index:${kind}`, kind, inputs);
const keyPair = (publicKey: string) => ({
  ...declare("tls:index:PrivateKey", "key"),
  outputs: { publicKeyOpenssh: `${publicKey}\n` },
});

describe("repair", () => {
  let hetzner: Hetzner;
  let api: HetznerApi;
  /** What the program declares, each with the id that it has at Hetzner. */
  let whole: Resource[];
  let declared: Resource[];
  let state: State;
  let others: Map<string, Resource[]>;
  let refreshed: string[];
  let said: string[];

  const ids = () => state.deployment.resources.flatMap(({ id }) => id ?? []);
  const one = (kind: string) => whole.find(({ type }) => type.endsWith(`:${kind}`)) as Resource;
  const have = (resources: Resource[], pending: object[] = []) =>
    (state = exportedState.parse({ version: 3, deployment: { resources, pending_operations: pending } }));
  const lose = (...kinds: string[]) =>
    have([keyPair(PUBLIC_KEY), ...whole.filter((held) => !kinds.map(one).includes(held))]);

  const store: StackStore = {
    read: () => Promise.resolve(structuredClone(state)),
    write: (next) => Promise.resolve(void (state = next)),
    refresh: (urns) => Promise.resolve(void refreshed.push(...urns)),
    others: () => Promise.resolve(others),
    preview() {
      // As in the engine, the id of an object that is still to be created is unknown.
      const unknown = whole.flatMap(({ id }) => (ids().includes(id ?? "") ? [] : [id]));
      const hide = (key: string, value: unknown) =>
        key.endsWith("Id") && unknown.includes(String(value)) ? UNKNOWN : value;
      const creates = declared
        .filter(({ id }) => unknown.includes(id))
        .map((held) => JSON.parse(JSON.stringify({ ...held, id: undefined }, hide)) as Resource);
      return Promise.resolve({ creates, errors: [] });
    },
  };
  const settings = (more: Partial<Repair>): Repair => ({
    api,
    store,
    fleet: FLEET,
    say: (line) => said.push(line),
    ...more,
  });
  const refusalOf = (work: Promise<unknown>) => work.then(() => "", messageOf);
  const repair = (more: Partial<Repair> = {}) => mend(settings({ hasRecords: true, ...more }));

  beforeEach(async () => {
    hetzner = await startHetzner({ delays: { default: 0 } });
    api = new HetznerApi(hetzner);
    hetzner.addZone("example.com");
    const where = { labels, location: "fsn1" };
    await api.call("POST", "/ssh_keys", { name: "key", labels, public_key: PUBLIC_KEY });
    await api.call("POST", "/networks", { name: "net", labels, ip_range: "10.0.0.0/16" });
    await api.call("POST", "/load_balancers", { name: "lb", load_balancer_type: "lb11", ...where });
    await api.call("POST", "/servers", { name: "node", server_type: "cpx22", image: "ubuntu-24.04", ...where });
    await api.call("POST", "/volumes", { name: "disk", size: 10, ...where });
    await api.call("POST", "/firewalls", { name: "wall", labels });
    await api.call("POST", "/certificates", { name: "cert", labels, type: "managed", domain_names: ["a.example.com"] });
    await api.call("POST", "/placement_groups", {
      name: "marker",
      type: "spread",
      labels: { ...labels, "clawfleet/role": "founded" },
    });
    const named = (await readInventory(api, FLEET)).map(({ kind, id, own }) => ({
      ...hcloud(kind, { name: own?.name, labels, ...(kind === "Server" && { userData: "[secret]" }) }),
      id,
    }));
    whole = named;
    const [networkId = "", loadBalancerId = ""] = [one("Network").id, one("LoadBalancer").id];
    await api.act(`/networks/${networkId}/actions/add_subnet`, {
      type: "cloud",
      network_zone: "eu-central",
      ip_range: "10.0.1.0/24",
    });
    await api.act(`/networks/${networkId}/actions/add_route`, { destination: "0.0.0.0/0", gateway: "10.0.1.9" });
    await api.act(`/load_balancers/${loadBalancerId}/actions/add_service`, {
      protocol: "tcp",
      listen_port: 80,
      destination_port: 80,
    });
    const record = { name: "claw", type: "A", records: [{ value: "192.0.2.1" }] };
    await api.act("/zones/example.com/rrsets", record);
    declared = whole = [
      ...named,
      { ...hcloud("NetworkSubnet", { networkId, ipRange: "10.0.1.0/24" }), id: `${networkId}-10.0.1.0/24` },
      { ...hcloud("NetworkRoute", { networkId, destination: "0.0.0.0/0" }), id: `${networkId}-0.0.0.0/0` },
      { ...hcloud("LoadBalancerService", { loadBalancerId, listenPort: 80 }), id: `${loadBalancerId}__80` },
      { ...hcloud("ZoneRrset", { zone: "example.com", ...record }), id: "claw/A" },
    ];
    [others, refreshed, said] = [new Map<string, Resource[]>(), [], []];
    lose();
  });
  afterEach(() => hetzner.stop());

  it("takes back each kind of object, and all of them at once, without changing anything at Hetzner", async () => {
    const kinds = whole.map(({ type }) => type.replace("hcloud:index:", ""));
    hetzner.requests.length = 0;
    for (const lost of [...kinds.map((kind) => [kind]), kinds]) {
      lose(...lost);
      refreshed = [];
      await repair();
      expect(ids(), lost.join()).to.have.members(whole.map(({ id }) => id));
      expect(refreshed).to.have.members(lost.map((kind) => one(kind).urn));
    }
    expect(new Set(hetzner.requests.map(({ method }) => method))).to.deep.equal(new Set(["GET"]));
  });

  it("records what a killed run made, reads again what it was changing, and forgets the rest", async () => {
    const userData = { plaintext: JSON.stringify("#cloud-config\n# v1\n") };
    const made = { ...one("Server"), id: undefined, inputs: { name: "node", labels, userData } };
    const unmade = declare("hcloud:index:Server", "unmade", { name: "unmade", labels });
    const member = declare("pulumi-nodejs:dynamic/clawfleet:Member", "leaving");
    have(
      [...lose("Server").deployment.resources, member],
      [
        ...[made, unmade, declare("kubernetes:core/v1:Secret", "secret")].map((resource) => ({
          type: "creating",
          resource,
        })),
        ...[one("Volume"), member].map((resource) => ({ type: "deleting", resource })),
      ],
    );
    await repair();
    expect(refreshed).to.deep.equal([made.urn, one("Volume").urn]);
    const [left, server] = state.deployment.resources.slice(-2);
    expect(left?.initErrors).to.have.length(1);
    expect(server?.outputs).to.include({ id: one("Server").id, userData: "beuwmlzcyPfEcp2gCB9KlcP95W8=" });
    expect(state).to.deep.nested.include({ version: 3, "deployment.pending_operations": [] });
  });

  it("has the next up write a Kubernetes object again whose update was killed, and looks for one whose delete was", async () => {
    const [updated, deleted] = ["updated", "deleted"].map((name) => declare("kubernetes:apps/v1:Deployment", name));
    const killed = () =>
      have([...lose().deployment.resources, updated, deleted] as Resource[], [
        { type: "updating", resource: updated },
        { type: "deleting", resource: deleted },
      ]);
    const marked = () => state.deployment.resources.flatMap(({ urn, initErrors }) => (initErrors ? urn : []));
    killed();
    await repair();
    expect([marked(), refreshed]).to.deep.equal([[updated?.urn], [deleted?.urn]]);

    killed();
    const refresh = (urns: string[]) => (urns.length > 0 ? Promise.reject(new Error("no cluster")) : Promise.resolve());
    await repair({ store: { ...store, refresh } });
    expect(marked()).to.deep.equal([updated?.urn]);
    expect(said.join()).to.match(/still has Deployment deleted.*`pulumi up --refresh`/);
  });

  it("ends once Hetzner answers again, after a refresh has kept dropping what it took back", async () => {
    const refresh = (urns: string[]) => {
      if (urns.length > 0) lose("Server");
      return Promise.resolve();
    };
    lose("Server");
    expect(await refusalOf(repair({ store: { ...store, refresh } }))).to.include("run `npm run repair` again later");
    await repair();
    expect(ids()).to.have.members(whole.map(({ id }) => id));
  });

  it("only shows its plan in a dry run", async () => {
    await api.call("DELETE", `/firewalls/${one("Firewall").id ?? ""}`);
    const before = structuredClone(lose("Server"));
    await repair({ dryRun: true });
    expect(said.join()).to.include("take back Server node").and.include("forget Firewall");
    expect([state, refreshed]).to.deep.equal([before, []]);
    await repair();
    expect(refreshed).to.deep.equal([one("Firewall").urn, one("Server").urn]);
  });

  it("takes nothing from a stack of the same name, nor with no state, and names the way out", async () => {
    const killed = [{ type: "creating", resource: one("Network") }];
    for (const [resources, pending] of [
      [[], []],
      [[keyPair(sshKey(2))], killed],
    ] as [Resource[], object[]][]) {
      have(resources, pending);
      expect(await refusalOf(repair()))
        .to.include("none is taken")
        .and.include(`-- --sweep ${FLEET}`);
      expect(ids()).to.deep.equal([]);
    }
  });

  it("leaves a DNS record that points elsewhere", async () => {
    lose("ZoneRrset");
    one("ZoneRrset").inputs.records = [{ value: "192.0.2.2" }];
    await repair();
    expect(ids()).to.not.include("claw/A");
  });

  it("asks for the edit to be taken back when config no longer has an object, and then takes it", async () => {
    lose("Server");
    declared = whole.filter((held) => held !== one("Server"));
    expect(await refusalOf(repair())).to.include("config does not have them any more: Server node");
    declared = whole;
    await repair();
    expect(ids()).to.include(one("Server").id);
  });

  it("calls a token of another project that, and forgets nothing", async () => {
    const other = await startHetzner();
    try {
      const elsewhere = new HetznerApi(other);
      expect(await refusalOf(repair({ api: elsewhere }))).to.include("of another project");
      expect(await explainMissing(elsewhere, FLEET, ["Server node"])).to.include("of another project");
      // That project may have a stack of this name too.
      await elsewhere.call("POST", "/ssh_keys", { name: "key", labels, public_key: sshKey(2) });
      expect(await refusalOf(repair({ api: elsewhere }))).to.include("of another project");
      expect(refreshed).to.deep.equal([]);
      const declared = { "Network ours-network": { id: "1", urn: "" }, "SshKey key": { id: "2", urn: "" } };
      const destroy = STEPS.Seal.remove?.({ declared, existing: [] }, { hetzner: elsewhere }) ?? Promise.resolve();
      expect(await refusalOf(destroy)).to.include("of another project");
      await repair();
    } finally {
      await other.stop();
    }
  });

  it("is advised only for what is still missing when Hetzner is asked again", async () => {
    expect(await explainMissing(api, FLEET, ["LoadBalancerService lb 80/tcp"])).to.equal(undefined);
    expect(await explainMissing(api, FLEET, ["Server node", "Server gone"])).to.equal(
      "In the stack's state but no longer at Hetzner: Server gone. Run `npm run repair`, then `pulumi up` again.",
    );
  });

  describe("with --sweep", () => {
    it("deletes all that has the name and no state, the CSI driver's volumes too, and nothing else", async () => {
      const volume = { size: 10, location: "fsn1" };
      await api.call("POST", "/volumes", { name: "pvc", ...volume, labels: { ...labels, "managed-by": "csi-driver" } });
      await api.call("POST", "/volumes", { name: "theirs", ...volume, labels: { "clawfleet/cluster": "theirs" } });
      have([]);
      const before = hetzner.inventory();
      await sweep(settings({ dryRun: true }));
      expect(said.join()).to.include("Server node").and.include(`--sweep ${FLEET} --yes`);
      expect(hetzner.inventory()).to.deep.equal(before);
      await sweep(settings({}));
      expect(hetzner.inventory()).to.deep.equal(["volume theirs", "rrset claw/A"]);
    });

    it("refuses another stack's objects, and this stack's while its cluster is in use", async () => {
      const before = hetzner.inventory();
      lose("Server");
      expect(await refusalOf(sweep(settings({})))).to.include("its cluster is in use");
      others.set("prod", state.deployment.resources);
      have([]);
      expect(await refusalOf(sweep(settings({})))).to.include("belong to the stack prod");
      expect(hetzner.inventory()).to.deep.equal(before);
    });

    it("deletes only what the state lacks once a teardown has begun", async () => {
      await api.call("DELETE", `/placement_groups/${one("PlacementGroup").id ?? ""}`);
      lose("Server", "PlacementGroup");
      await sweep(settings({}));
      expect(hetzner.inventory()).to.include.members(["network net", "volume disk"]).and.not.include("server node");
    });

    it("deletes the autoscaled servers too, unless the state has the step that will", async () => {
      const order = { server_type: "cpx22", image: "ubuntu-24.04", location: "fsn1" };
      for (const name of [FLEET, "theirs"])
        await api.call("POST", "/servers", { ...order, name, labels: { "clawfleet/autoscaled": name } });
      await api.call("DELETE", `/placement_groups/${one("PlacementGroup").id ?? ""}`);
      lose("Server", "PlacementGroup").deployment.resources.push(declare("clawfleet:AutoscaledServers", "sweep"));
      await sweep(settings({}));
      expect(hetzner.inventory()).to.include(`server ${FLEET}`);
      have([]);
      await sweep(settings({}));
      expect(said.join()).to.include(`Server ${FLEET}`);
      expect(hetzner.inventory().filter((held) => held.startsWith("server"))).to.deep.equal(["server theirs"]);
    });

    it("names what is protected, and so still bills", async () => {
      await api.act(`/volumes/${one("Volume").id ?? ""}/actions/change_protection`, { delete: true });
      have([]);
      expect(await refusalOf(sweep(settings({})))).to.include("still bill: Volume disk.");
      expect(hetzner.inventory()).to.deep.equal(["volume disk", "rrset claw/A"]);
    });

    it("is not needed for what repair can take back, as its refusal says", async () => {
      lose("Server");
      expect(await refusalOf(sweep(settings({})))).to.include("Run `npm run repair` to take back");
      await repair();
      expect(ids()).to.have.members(whole.map(({ id }) => id));
    });
  });
});

describe("the notes of Pulumi's file backend", () => {
  let backend: string;
  beforeEach(() => (backend = mkdtempSync(path.join(tmpdir(), "clawfleet-backend-"))));
  afterEach(() => rmSync(backend, { recursive: true }));

  it("are deleted where a kill has left them empty, and nothing else is", () => {
    const folder = path.join(backend, ".pulumi/stacks/clawfleet");
    mkdirSync(folder, { recursive: true });
    const files = { "dev.json": "", "dev.json.attrs": "", "prod.json.attrs": "{}" };
    for (const [name, text] of Object.entries(files)) writeFileSync(path.join(folder, name), text);
    const said: string[] = [];
    const say = (line: string) => said.push(line);
    dropCutNotes(`s3://${backend}`, { say });
    dropCutNotes(`file://${backend}`, { say, dryRun: true });
    expect(readdirSync(folder)).to.have.length(3);
    dropCutNotes(`file://${path.relative(".", backend)}?no_tmp_dir=true`, { say });
    expect(readdirSync(folder)).to.have.members(["dev.json", "prod.json.attrs"]);
    expect(said.join("\n")).to.match(/^Would delete \S+dev\.json\.attrs.*\nDeleted .*$/);
  });
});
