import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { ApiError } from "./errors";

/** Listening here on a block's first address claims the block; the claim ends with the process. */
const CLAIM_PORT = 21127;
const PREFIXES = 4;
const HOSTS = 253;

export interface Addresses {
  ipv4(used: Set<string>): string;
  /** A /64 of the documentation range, as its leading groups and `::`. */
  ipv6(): string;
  release(): void;
}

/** Claims a /22 of loopback addresses, to stand in for public ones, that no other sandbox holds. */
export async function reserveAddresses(): Promise<Addresses> {
  for (let attempt = 1; ; attempt++) {
    const [a, b] = [randomInt(64, 255), randomInt(256 / PREFIXES) * PREFIXES];
    const claim = createServer((socket) => socket.destroy()).listen(CLAIM_PORT, `127.${a}.${b}.1`);
    try {
      await once(claim, "listening");
      return { ...allocator(a, b), release: () => claim.close() };
    } catch (cause) {
      const { code } = cause as NodeJS.ErrnoException;
      if (code === "EADDRINUSE" && attempt < 20) continue;
      // macOS has only 127.0.0.1. No cluster runs there, and the API alone needs no claim.
      if (code === "EADDRNOTAVAIL" && process.platform === "darwin") return { ...allocator(a, b), release: () => 0 };
      throw new Error(`Cannot listen on 127.${a}.${b}.1; the sandbox needs all of 127.0.0.0/8, as on Linux`, { cause });
    }
  }
}

function allocator(a: number, b: number): Omit<Addresses, "release"> {
  const size = PREFIXES * HOSTS;
  let [next4, next6] = [0, 1];
  return {
    // Goes round the block, so that a freed address is reused as late as possible.
    ipv4(used) {
      for (let tried = 0; tried < size; tried++) {
        const n = next4++ % size;
        const ip = `127.${a}.${b + Math.floor(n / HOSTS)}.${2 + (n % HOSTS)}`;
        if (!used.has(ip)) return ip;
      }
      throw new ApiError("resource_unavailable", "the sandbox has no public address left");
    },
    ipv6: () => `2001:db8:${(next6++).toString(16)}::`,
  };
}
