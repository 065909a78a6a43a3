import { randomUUID } from "node:crypto";
import { memberName } from "../kubelet/registration";
import { k3sRuns, type Host } from "../model/context";
import type { Journal } from "../model/journal";

const nameFile = "/var/lib/rancher/k3s/server/db/etcd/name";
/** Written when a member learns that it was removed (k3s, pkg/executor/embed/etcd/etcd.go). */
export const tombstone = "/var/lib/rancher/k3s/server/db/etcd/tombstone";

/** The name under which etcd has a host now. */
export const currentName = (host: Host): string => host.files.get(nameFile) ?? memberName(host);

/** The membership of k3s's embedded etcd. One real etcd holds the data for all of them. */
export class Etcd {
  readonly members = new Set<Host>();

  constructor(private readonly journal: Journal) {}

  get hasQuorum(): boolean {
    return this.most(k3sRuns);
  }

  /** Whether any member's disk still exists. */
  get hasData(): boolean {
    return [...this.members].some((member) => !member.wiped);
  }

  add(host: Host): void {
    // k3s sets a removed member's data aside, its name included (pkg/etcd/etcd.go, Register).
    if (host.files.delete(tombstone)) host.files.set(nameFile, `${host.name}-${randomUUID().slice(0, 8)}`);
    this.members.add(host);
    this.journal.event("member-added", host.name);
  }

  /** etcd never removes its last member. */
  remove(host: Host): boolean {
    if (this.members.size === 1 || !this.members.has(host)) return false;
    this.guardQuorum(`removing the etcd member ${host.name}`, () => this.members.delete(host));
    this.journal.event("member-removed", host.name);
    return true;
  }

  /** Makes a change, and records an incident if the quorum is lost by it, or too few disks are left to regain one. */
  guardQuorum(cause: string, change: () => void): void {
    const prospects = () => Number(this.hasQuorum) + Number(this.most((member) => !member.wiped));
    const before = prospects();
    change();
    if (prospects() < before) this.journal.incident("quorum-lost", `${cause} left etcd without a quorum`);
  }

  private most(test: (member: Host) => boolean): boolean {
    return [...this.members].filter(test).length > this.members.size / 2;
  }
}
