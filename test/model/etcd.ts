/** etcd's members, and what k3s does about them. sandbox/cluster/k3s/ plays the same, and cites k3s's source for it. */
import { ETCD_ROLE, REMOVED_FROM_ETCD } from "../../plan/names/k3s";
import type { Node, Server, World } from "./world";

const REMOVE = "etcd.k3s.cattle.io/remove";
const NAME = "etcd.k3s.cattle.io/node-name";

export const addressOf = ({ id }: Server): string => `10.0.${Number(id) >> 8}.${Number(id) & 255}`;

export class Etcd {
  /** Each with its name in etcd, which is new at every join. */
  readonly members = new Map<Server, string>();
  /** The servers whose k3s is asking to be let in. */
  private readonly knocking = new Set<Server>();
  /** Removed while they were off. They learn of it in their next boot, and ask to join in the one after. */
  private readonly unaware = new Set<Server>();
  /** Until their next boot. */
  readonly keptOut = new Set<Server>();

  constructor(private readonly world: World) {}

  runs = (server: Server): boolean => server.on && this.members.has(server);

  hasQuorum(without?: Server): boolean {
    const running = [...this.members.keys()].filter((server) => server.on && server !== without);
    return running.length > this.members.size / 2;
  }

  /** As a server's /db/info gives it. */
  list(): string {
    const members = [...this.members].map(([server, name]) => ({
      ...{ ID: Number(server.id), name },
      peerURLs: [`https://${addressOf(server)}:2380`],
    }));
    return JSON.stringify({ members });
  }

  boot(server: Server): void {
    if (!this.members.has(server) && !this.unaware.delete(server)) this.knocking.add(server);
    this.admit();
  }

  /** Called while the server is still on. */
  stop(server: Server): void {
    // The worst moment for one that was removed to be back.
    this.admit();
    if (this.hasQuorum() && !this.hasQuorum(server)) this.world.harm.push(`stopping ${server.name} cost etcd's quorum`);
    this.knocking.delete(server);
    this.keptOut.delete(server);
  }

  private admit(): void {
    for (const server of this.knocking) {
      const isBlocked = [...this.members.keys()].some(({ on, name }) => !on || name === server.name);
      if (isBlocked) continue;
      this.knocking.delete(server);
      const name = `${server.name}-${++this.world.serial}`;
      this.members.set(server, name);
      this.world.register(server);
      const node = this.world.nodes.get(server.name);
      const wasConfirmed = REMOVED_FROM_ETCD in (node?.metadata.annotations ?? {});
      if (node) this.annotate(node, { [NAME]: name }, wasConfirmed ? [REMOVE, REMOVED_FROM_ETCD] : []);
    }
  }

  /** @returns false for the last member, which etcd never removes */
  private remove(server: Server): boolean {
    if (this.members.size === 1) return false;
    const had = this.hasQuorum();
    this.members.delete(server);
    if (had && !this.hasQuorum()) this.world.harm.push(`removing ${server.name} cost etcd's quorum`);
    if (!server.on) this.unaware.add(server);
    else if (!this.keptOut.has(server)) this.knocking.add(server);
    this.world.report(server);
    return true;
  }

  private annotate({ metadata: { name } }: Node, set: Record<string, string>, drop: string[]): void {
    const node = this.world.nodes.get(name);
    if (!node) return;
    const kept = Object.entries(node.metadata.annotations ?? {}).filter(([key]) => !drop.includes(key));
    const annotations = { ...Object.fromEntries(kept), ...set };
    this.world.nodes.set(name, { ...node, metadata: { ...node.metadata, annotations } });
  }

  onNodeDeleted({ metadata: { name, annotations = {} } }: Node): void {
    const server = [...this.members.keys()].find((one) => one.name === name);
    if (server && !(REMOVED_FROM_ETCD in annotations)) this.remove(server);
  }

  /** Lets servers in, and then carries out the requests on Nodes. */
  settle(): void {
    this.admit();
    for (const node of this.world.nodes.values()) {
      const { [REMOVE]: asked, [NAME]: name, [REMOVED_FROM_ETCD]: done } = node.metadata.annotations ?? {};
      if (!asked || !name || done || !(ETCD_ROLE in node.metadata.labels)) continue;
      // A name that is no member's counts as removed, even if its server has joined again under another.
      const [server] = [...this.members].find(([, known]) => known === name) ?? [];
      if (server && !this.remove(server)) this.annotate(node, {}, [REMOVE]);
      else this.annotate(node, { [REMOVED_FROM_ETCD]: name }, [NAME]);
    }
  }
}
