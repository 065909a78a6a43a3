/**
 * Decides which nodes may be out of service together. All steps run in one process, which holds the lock for as long as
 * any of them works. Should there be a second process, the lock keeps the two apart.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { nameOf } from "../../plan/kubernetes/objects";
import type { Judge, Verdict } from "../../plan/kubernetes/quorum";
import type { Kube } from "../kubernetes/client";
import { takeLock } from "./lock";

/** How long a refusal must last before it is final. Meanwhile other nodes can be marked as leaving, or come back up. */
const GRACE_MS = 8000;

/** Lets a node be out of service together with others that have the same task, once one of them has done it alone. */
export interface Company {
  node: string;
  /** What is done, and to which pool. */
  task: string;
  limit: number;
}

export interface Turn {
  /** Whether another node has been at work during this turn. */
  wasShared: boolean;
  /** Work sets this to false if its success says nothing about the other nodes, as with a node that was dead. */
  isProof: boolean;
}

interface Seat extends Turn {
  company?: Company;
  isWorking: boolean;
}

class Turns {
  private readonly seats = new Set<Seat>();
  private readonly waiting = new Map<Seat, { admit: () => void; fail: (error: unknown) => void }>();
  /** The tasks whose last turn has succeeded. */
  private readonly proven = new Set<string>();
  private lock?: ReturnType<typeof takeLock> & { users: number };

  private working = (): Seat[] => [...this.seats].filter(({ isWorking }) => isWorking);

  private fits({ company }: Seat): boolean {
    if (this.seats.size === 0) return true;
    // Nodes that only ask, and are refused, must not keep the seats from the node that they wait for.
    if (!company || !this.proven.has(company.task) || this.working().length === 0) return false;
    return [...this.seats].every(
      ({ company: other }) => other?.task === company.task && this.seats.size < Math.min(other.limit, company.limit),
    );
  }

  private admit(): void {
    for (const [seat, { admit }] of this.waiting) {
      if (!this.fits(seat)) continue;
      this.waiting.delete(seat);
      this.seats.add(seat);
      admit();
    }
  }

  private async underLock<T>(kube: Kube, purpose: string, work: () => Promise<T>): Promise<T> {
    const lock = (this.lock ??= { ...takeLock(kube, purpose), users: 0 });
    lock.users++;
    try {
      await lock.taken.catch((error: unknown) => {
        // Each of the others would take as long to find out the same.
        for (const { fail } of this.waiting.values()) fail(error);
        this.waiting.clear();
        throw error;
      });
      return await work();
    } finally {
      if (--lock.users === 0) {
        this.lock = undefined;
        await lock.release();
      }
    }
  }

  /** The nodes that are at work are hidden from the judge, since it would take them for nodes that are down. */
  private async ask(kube: Kube, judge: Judge): Promise<Verdict> {
    const before = this.working();
    const { items } = await kube.core.listNode();
    const busy = [...before, ...this.working()].map(({ company }) => company?.node);
    const others = items.filter((node) => !busy.includes(nameOf(node)));
    return judge(others, this.seats.size === 1);
  }

  private async perform(seat: Seat, work: (turn: Turn) => Promise<void>): Promise<void> {
    const task = seat.company?.task ?? "";
    seat.isWorking = true;
    const all = this.working();
    for (const one of all) one.wasShared ||= all.length > 1;
    this.admit();
    try {
      await work(seat);
      if (seat.isProof) this.proven.add(task);
    } catch (error) {
      this.proven.delete(task);
      throw error;
    } finally {
      seat.isWorking = false;
    }
  }

  async take(kube: Kube, purpose: string, judge: Judge, work: (turn: Turn) => Promise<void>, company?: Company) {
    const seat = { company, isWorking: false, wasShared: false, isProof: true };
    await new Promise<void>((admit, fail) => {
      this.waiting.set(seat, { admit, fail });
      this.admit();
    });
    try {
      return await this.underLock(kube, purpose, async () => {
        const verdict = await this.ask(kube, judge);
        if (verdict.go) await this.perform(seat, work);
        return verdict;
      });
    } finally {
      this.seats.delete(seat);
      this.admit();
    }
  }
}

/** By the address of a cluster's API. */
const clusters = new Map<string | undefined, Turns>();

/**
 * Does `work` under the lock, once `judge` finds that the cluster can take it. Without `company`, it does so alone.
 * @returns the reason if it cannot
 */
export async function inTurn(
  kube: Kube,
  purpose: string,
  judge: Judge,
  work: (turn: Turn) => Promise<void>,
  company?: Company,
): Promise<string | undefined> {
  const address = kube.config.getCurrentCluster()?.server;
  const turns = clusters.get(address) ?? new Turns();
  clusters.set(address, turns);
  for (let refusedSince: number | undefined; ;) {
    const verdict = await turns.take(kube, purpose, judge, work, company);
    if (verdict.go) return undefined;
    refusedSince = verdict.wait ? undefined : (refusedSince ?? Date.now());
    if (refusedSince !== undefined && Date.now() - refusedSince > GRACE_MS) return verdict.reason;
    await sleep(1000);
  }
}
