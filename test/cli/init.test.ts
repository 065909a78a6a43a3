import { readdirSync } from "node:fs";
import { expect } from "chai";
import fc from "fast-check";
import { init, type InitOptions } from "../../cli/init/command";
import { Offers } from "../../cli/init/offers";
import { MAX_WORKERS, propose } from "../../cli/init/proposal";
import { DEFAULT_IMAGES } from "../../config/schema/release";
import { HetznerApi } from "../../operations/hetzner/api";
import { emptyProject } from "../../plan/fleet/project";
import { LABELS } from "../../plan/names/labels";
import { startHetzner, type Hetzner } from "../../sandbox/hetzner";
import { planOf } from "../support/stack";
import { failure, useFiles } from "./pin/files";
import { keyOf, Registry } from "./pin/registry";

const EXISTING = `encryptionsalt: v1:salt
# The old fleet.
config:
  hcloud:token:
    secure: v1:sealed
  clawfleet:nodePools:
    old: { count: 2 }
  # Keep this.
  clawfleet:storage: { replicas: 2, volumes: { mysql: 8Gi } }
`;

describe("init", () => {
  const files = useFiles();
  let hetzner: Hetzner;
  let registry: Registry;
  let screen: string;

  before(async () => (registry = await Registry.start()));
  after(() => registry.stop());
  beforeEach(async () => {
    registry.reset();
    hetzner = await startHetzner();
    screen = "";
  });
  afterEach(() => hetzner.stop());

  const withToken = (token: string) => ({ hetzner: { endpoint: hetzner.endpoint, token } });

  /** @param answers what is typed; without them there is no terminal */
  function run(options: Partial<InitOptions> = {}, answers?: string[]): Promise<void> {
    const say = (text: string) => void (screen += `${text}\n`);
    const ask = (prompt: string, hidden?: boolean) => {
      const typed = answers?.shift();
      if (typed === undefined) throw new Error(`No answer is left for: ${prompt}`);
      say(prompt + (hidden ? "" : typed));
      return Promise.resolve(typed);
    };
    const all = { mirrors: registry.mirrors, ...withToken(hetzner.token), ...options };
    return init({ say, ask: answers && ask }, files.open(), all);
  }

  it("writes a stack that plans, at the price shown, with no terminal and no flag", async () => {
    await run();
    const { fleet, cost } = planOf(files.open().settings);
    expect(fleet.nodes).to.have.length(1);
    for (const { quantity, item } of cost.items) expect(screen).to.include(`${quantity} x ${item}`);
    expect(screen).to.match(new RegExp(`net of VAT +${cost.total.toFixed(2)} EUR`));
    expect(screen).to.include("All 12 images can be pulled").and.not.include("hcloud:token");
    expect(files.read()).to.match(/^# yaml-language-server: \$schema=\.\/stack\.schema\.json\n# One server/);
    expect(hetzner.requests.filter(({ method }) => method !== "GET")).to.deep.equal([]);
  });

  it("asks, asks again after a slip, offers only what fits, and shows or writes the token nowhere", async () => {
    hetzner.setStock("cpx42", "nbg1", false);
    const answers = [
      ` ${hetzner.token}`,
      "",
      "three",
      "3",
      "NBG1",
      "cpx42",
      "cpx32",
      "",
      "https://Claw.example.com/",
      "",
    ];
    await run(withToken(""), answers);
    expect(screen).to.include('"three" must be a whole number').and.include('"cpx42" is sold out in nbg1');
    expect(screen)
      .to.match(/^ {2}cpx32 +x86/m)
      .and.not.match(/^ {2}(cpx42|cpx02|cax21) /m);
    expect(files.open().settings).to.deep.equal({
      controlPlane: { count: 3, serverType: "cpx22", locations: ["nbg1", "fsn1", "hel1"], schedulable: false },
      nodePools: { workers: { count: 3, serverType: "cpx32", locations: ["nbg1"], storage: true } },
      storage: { replicas: 3 },
      domain: "claw.example.com",
      protect: true,
    });
    expect(screen + files.read()).to.not.include(hetzner.token);
    expect(screen).to.include("pulumi config set --secret hcloud:token").and.include("DNS: point the domain at");
  });

  it("asks for the numbers, and writes a protected fleet that holds them", async () => {
    await run({}, ["300", "", "many", "20", "", "", "", "", "", ""]);
    const { settings } = files.open();
    expect(settings).to.deep.include({ capacity: { users: 300, liteInstances: 300, desktops: 20 }, protect: true });
    expect(settings.storage).to.deep.equal({ replicas: 3, volumes: { workspaces: "75Gi" } });
    expect(screen).to.match(new RegExp(`net of VAT +${planOf(settings).cost.total.toFixed(2)} EUR`));
    expect(screen).to.include("With one node lost, there is room for").and.include("Backups: ").and.include("DNS: ");
  });

  it("leaves room for the monitoring that is switched on afterwards", async () => {
    // Three cpx32 hold just that many without it.
    await run({ users: "70", location: "fsn1" });
    const monitoring = { webhook: "https://receiver.invalid" };
    expect(() => planOf({ ...files.open().settings, monitoring })).to.not.throw();
  });

  it("proposes a fleet that the planner accepts, and would not with a worker fewer or on a cheaper type", () => {
    const project = emptyProject();
    const priceOf = (type: string) => project.catalog.serverPrices[type]?.fsn1 ?? NaN;
    const law = fc.property(fc.record({ liteInstances: fc.nat(400), desktops: fc.nat(30) }), (needs) => {
      const offers = new Offers(project, { name: "test" }, needs);
      const layout = propose(offers, { location: "fsn1" });
      if (!layout) throw new Error("nothing is proposed");
      const price = offers.plan(layout).cost.total;
      for (const { name: serverType, price: each } of offers.inStock("fsn1")) {
        // The largest fleet of this type that is cheaper.
        const cheaper = (count: number) => offers.priceOf({ ...layout, serverType, workers: count }) < price;
        let workers = Math.min(MAX_WORKERS, Math.ceil((layout.workers * (priceOf(layout.serverType) + 1)) / each));
        while (workers >= 3 && !cheaper(workers)) workers--;
        if (workers >= 3) expect(offers.fits({ ...layout, serverType, workers }), serverType).to.equal(false);
      }
    });
    fc.assert(law, { seed: 15, numRuns: 2 });
  });

  it("chooses workers on which a desktop fits, unless it is given a type", async () => {
    await run({ workers: "6", protect: false });
    expect(files.open().settings).to.include({ protect: false });
    expect(() => planOf({ ...files.open().settings, capacity: { desktops: 1 } })).to.not.throw();
    await run({ workers: "6", serverType: "cpx22", force: true });
    expect(screen).to.include(" 0 more desktops");
    expect(files.open().settings).to.include({ protect: false });
    expect(files.read().match(/^#.*/gm)).to.have.length(2);
  });

  it("goes where a wanted type is in stock, and checks the images for its architecture", async () => {
    hetzner.setStock("cax31", "hel1", true);
    await run({ serverType: "CAX31" });
    expect(files.open().settings.controlPlane).to.deep.include({ serverType: "cax31", locations: ["hel1"] });
    expect(screen).to.include("pulled for arm64");
  });

  it("refuses bad flags and tokens with the fix, and writes nothing", async () => {
    expect(await failure(run({ serverType: "cpx22" }))).to.match(/^--server-type "cpx22" is too small .*cpx32/);
    expect(await failure(run({ location: "fsn" }))).to.include("did you mean fsn1?");
    expect(await failure(run({ workers: "0", controlType: "cpx22" }))).to.include("needs --workers");
    expect(await failure(run({ users: "0" }))).to.match(/^--users "0" must be/);
    expect(await failure(run({ desktops: "9000", location: "ash" }))).to.include("No fleet in stock holds that many");
    expect(await failure(run({ desktops: "20", workers: "1", location: "fsn1", liteInstances: "2000" }))).to.match(
      /^--workers "1" is too few/,
    );
    expect(await failure(run(withToken("")))).to.include("HCLOUD_TOKEN");
    expect(await failure(run(withToken("short")))).to.include("must have 64");
    expect(await failure(run(withToken("w".repeat(64)))))
      .to.include("does not accept")
      .and.not.include("www");
    expect(await failure(run({}, ["", "", "", "", "", "n"]))).to.include("nothing was written");
    expect(readdirSync(files.dir())).to.deep.equal([]);
  });

  it("leaves an existing file alone unless told, and then keeps all but its servers", async () => {
    files.open(EXISTING);
    expect(await failure(run())).to.include("--force");
    expect(await failure(run({}, [""]))).to.include("is unchanged");
    expect(files.read()).to.equal(EXISTING);
    await run({ force: true });
    expect(files.read())
      .to.include("encryptionsalt: v1:salt\n# One server")
      .and.include("secure: v1:sealed\n  # Keep this.");
    expect(files.open().settings).to.have.keys("controlPlane", "storage");
    expect(files.open().settings.storage).to.deep.equal({ replicas: 1, volumes: { mysql: "8Gi" } });
    expect(screen).to.not.include("hcloud:token");
  });

  it("refuses a stack that has servers, even by force", async () => {
    const server = { name: "one", server_type: "cpx32", image: "ubuntu-24.04", location: "fsn1" };
    await new HetznerApi(hetzner).call("POST", "/servers", {
      ...server,
      labels: { [LABELS.cluster]: "clawfleet-dev" },
    });
    expect(await failure(run({ force: true }))).to.include("clawfleet-dev has servers at Hetzner");
  });

  it("fails on a vanished image, and leaves the file to mend it in", async () => {
    registry.content.delete(keyOf(DEFAULT_IMAGES.hermes));
    expect(await failure(run())).to.match(/release\.images\.hermes .*HTTP 404[^]+pin -- --check dev/);
    expect(files.open().settings).to.have.property("controlPlane");
  });
});
