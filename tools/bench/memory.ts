import { readdirSync, readFileSync } from "node:fs";

const sampleMs = 500;

interface Process {
  pid: number;
  parent: number;
  name: string;
  residentKib: number;
}

function processes(): Process[] {
  return readdirSync("/proc")
    .filter((entry) => /^\d+$/.test(entry))
    .flatMap((pid) => {
      try {
        const status = readFileSync(`/proc/${pid}/status`, "utf8");
        const field = (name: string) => new RegExp(`^${name}:\\s*(\\S+)`, "m").exec(status)?.[1] ?? "0";
        return {
          pid: Number(pid),
          parent: Number(field("PPid")),
          name: field("Name"),
          residentKib: Number(field("VmRSS")),
        };
      } catch {
        // It has ended since the listing.
        return [];
      }
    });
}

/** Of the `pulumi` that we started, its plugins and its program. The simulation and its control plane are left out. */
function residentMib(): number {
  const all = processes();
  const total = ({ pid, residentKib }: Process): number =>
    all.filter(({ parent }) => parent === pid).reduce((sum, child) => sum + total(child), residentKib);
  const engine = all.find(({ parent, name }) => parent === process.pid && name === "pulumi");
  return engine ? total(engine) / 1024 : 0;
}

export async function withPeakMemory<T>(work: Promise<T>): Promise<[result: T, mib: number]> {
  let peak = 0;
  const timer = setInterval(() => (peak = Math.max(peak, residentMib())), sampleMs);
  const result = await work.finally(() => clearInterval(timer));
  return [result, peak];
}
