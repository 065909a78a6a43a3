import { createHash } from "node:crypto";
import type { Fault, Faults } from "./controls";

const TRANSIENT = ["locked", "conflict", "rate_limit_exceeded", "bad_gateway"];
/** A lock is an action running on an object, so only a change to one that exists can meet it. */
const UNLOCKABLE = TRANSIENT.filter((code) => code !== "locked");

export class FaultList implements Faults {
  private readonly faults = new Set<Fault>();
  private chance?: { rate: number; seed: number; codes?: string[]; draws: Map<string, number> };

  add(fault: Fault): () => void {
    const copy = { ...fault };
    this.faults.add(copy);
    return () => void this.faults.delete(copy);
  }

  random({ rate, seed, codes }: Parameters<Faults["random"]>[0]): void {
    this.chance = { rate, seed, codes, draws: new Map() };
  }

  clear(): void {
    this.faults.clear();
    this.chance = undefined;
  }

  /** The fault that this request meets, if any; it counts against the fault's `times`. */
  take(method: string, path: string): Fault | undefined {
    for (const fault of this.faults) {
      const matches = typeof fault.path === "string" ? fault.path === path : path.search(fault.path) >= 0;
      if (!matches || (fault.method ?? method) !== method || fault.times === 0) continue;
      if (fault.times !== undefined) fault.times--;
      return fault;
    }
    if (!this.chance) return undefined;
    const lockable = method !== "GET" && /\/\d+/.test(path);
    const { rate, seed, draws, codes = lockable ? TRANSIENT : UNLOCKABLE } = this.chance;
    // Counted by kind of request, so that a seed means the same however parallel requests interleave.
    const kind = `${method} ${path.replace(/\d+/g, "*")}`;
    const draw = draws.get(kind) ?? 0;
    draws.set(kind, draw + 1);
    const bytes = createHash("sha256").update(`${seed}/${kind}/${draw}`).digest();
    const code = codes[bytes.readUInt32BE(4) % codes.length];
    return code && bytes.readUInt32BE(0) / 2 ** 32 < rate ? { path, code } : undefined;
  }
}
