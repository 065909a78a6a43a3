/** A machine and all that it can reach: k3s's releases on its public card, and the API balancer on its private one. */
import { createHash } from "node:crypto";
import { createServer } from "node:https";
import { DEFAULT_K3S } from "../../../config/schema/release";
import { addressAt } from "../../../plan/fleet/network";
import { issue, newAuthority } from "../../../sandbox/cluster/model/pki";
import { NETWORK } from "./fleet";
import { Machine, standIn } from "./machine";
import { Namespace, succeeded } from "./namespace";

export const NEXT_K3S = "v1.36.99+k3s1";
export const PUBLIC_IP = "192.0.2.2";
export const PRIVATE_IP = addressAt(NETWORK.nodesSubnet, 2);
const OUTSIDE_IP = "192.0.2.1";
const ROUTER_IP = addressAt(NETWORK.cidr, 1);

export const sha256 = (data: string | Buffer): string => createHash("sha256").update(data).digest("hex");

export const k3sBinary = (version: string, asset = "k3s"): string =>
  `${standIn("k3s.sh").replace("@VERSION@", version)}# ${asset}\n`;

const releasePath = (version: string, asset: string) =>
  `/k3s-io/k3s/releases/download/${encodeURIComponent(version)}/${asset}`;

const TRUST = newAuthority("public").then(async (authority) => ({
  authority,
  github: await issue(authority, { subject: "CN=github.com", usage: "serverAuth", names: ["github.com"] }),
}));

async function trustReleases(machine: Machine): Promise<void> {
  machine.write("/etc/hosts", `${OUTSIDE_IP} github.com\n`);
  machine.write("/run/test/ca.crt", (await TRUST).authority.cert);
}

const leaseOf = (address: string) => [
  `address add ${address}/32 dev enp7s0`,
  `route add ${NETWORK.cidr} via ${ROUTER_IP} dev enp7s0 onlink`,
];

export class Site {
  /** The names of the release's files that were asked for. */
  readonly downloads: string[] = [];
  releasesAreDown = false;
  private readonly assets = new Map<string, string>();

  private constructor(
    readonly machine: Machine,
    readonly outside: Namespace,
    readonly network: Namespace,
  ) {}

  /** Without the private card, which Hetzner attaches later. */
  static async create(userData: string): Promise<Site> {
    const site = new Site(...(await Promise.all([Machine.create(userData), Namespace.create(), Namespace.create()])));
    const { machine, outside } = site;
    const { github } = await TRUST;
    await trustReleases(machine);
    await outside.link("server", machine.net, "eth0", "96:00:00:00:00:01");
    await outside.ip(`address add ${OUTSIDE_IP}/24 dev server`);
    await machine.net.ip(`address add ${PUBLIC_IP}/24 dev eth0`, `route add default via ${OUTSIDE_IP}`);

    const releases = createServer(github, ({ url = "" }, response) => {
      site.downloads.push(url.replace(/.*\//, ""));
      const asset = site.assets.get(url);
      if (site.releasesAreDown) response.writeHead(503, { "retry-after": "1" }).end();
      else response.writeHead(asset === undefined ? 404 : 200).end(asset);
    });
    await outside.serve(releases, OUTSIDE_IP, [443]);
    for (const version of [DEFAULT_K3S, NEXT_K3S]) site.publish(version);
    return site;
  }

  static async attached(userData: string): Promise<Site> {
    const site = await Site.create(userData);
    await site.attach();
    return site;
  }

  static async booted(userData: string): Promise<Site> {
    const site = await Site.attached(userData);
    succeeded(await site.machine.start());
    site.machine.takeCalls();
    site.downloads.length = 0;
    return site;
  }

  private publish(version: string): void {
    for (const [arch, asset] of Object.entries({ amd64: "k3s", arm64: "k3s-arm64" })) {
      const binary = k3sBinary(version, asset);
      const sums = `${sha256("images")}  ${asset}-airgap-images.tar\n${sha256(binary)}  ${asset}\n`;
      this.replace(version, asset, binary);
      this.replace(version, `sha256sum-${arch}.txt`, sums);
    }
  }

  replace(version: string, asset: string, content: string): void {
    this.assets.set(releasePath(version, asset), content);
  }

  /** Adds the private card. If the image does not notice it, only the stand-in for networkd gives it its lease. */
  async attach({ address = PRIVATE_IP, noticed = true } = {}): Promise<void> {
    const lease = leaseOf(address);
    this.machine.write("/run/test/lease", `${lease.join("\n")}\n`);
    await this.network.link("server", this.machine.net, "enp7s0", "86:00:00:12:34:56");
    await this.network.ip(
      `address add ${ROUTER_IP}/32 dev server`,
      `address add ${NETWORK.apiAddress}/32 dev server`,
      `route add ${address} dev server`,
    );
    if (noticed) await this.machine.net.ip(...lease);
  }

  /** A second machine, whose only card is in the private network. */
  async addPrivateMachine(userData: string): Promise<Machine> {
    const machine = await Machine.create(userData);
    await trustReleases(machine);
    await this.network.link("private", machine.net, "enp7s0", "86:00:00:12:34:57");
    await this.network.ip(`route add ${PRIVATE_IP} dev private`);
    await machine.net.ip(...leaseOf(PRIVATE_IP));
    return machine;
  }

  /** Makes the API balancer answer, with a certificate that is not for its address. */
  async startPeers(): Promise<void> {
    const peers = createServer((await TRUST).github, ({ url }, response) => {
      response.writeHead(url === "/ping" ? 200 : 401).end();
    });
    await this.network.serve(peers, NETWORK.apiAddress, [6443]);
  }
}

export const lastLine = (text: string): string => text.trimEnd().split("\n").at(-1) ?? "";
