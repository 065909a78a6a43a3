import { createHash } from "node:crypto";
import type { Fault, Faults } from "./controls";

const TRANSIENT = ["locked", "conflict", "rate_limit_exceeded", "bad_gateway"];

export class FaultList implements Faults {
  private readonly faults = new Set<Fault>();
  private chance?: { rate: number; seed: number; codes: string[]; draws: number };

  add(fault: Fault): () => void {
    const copy = { ...fault };
    this.faults.add(copy);
    return () => void this.faults.delete(copy);
  }

  random({ rate, seed, codes = TRANSIENT }: Parameters<Faults["random"]>[0]): void {
    this.chance = { rate, seed, codes, draws: 0 };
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
    const { rate, seed, codes } = this.chance;
    const bytes = createHash("sha256").update(`${seed}/${this.chance.draws++}`).digest();
    const code = codes[bytes.readUInt32BE(4) % codes.length];
    return code && bytes.readUInt32BE(0) / 2 ** 32 < rate ? { path, code } : undefined;
  }
}
