import { Refusal, scalar } from ".";

const NUMBER = String.raw`(\d+(?:\.\d+)?|\.\d+)`;
const MIB = 2 ** 20;
const BYTES: Record<string, number> = { mi: MIB, gi: 2 ** 30, ti: 2 ** 40, m: 1e6, g: 1e9, t: 1e12 };

function readMib(text: string): number | Refusal | undefined {
  const [, amount, unit] = new RegExp(`^${NUMBER} ?([mgt]i?)b?$`, "i").exec(text) ?? [];
  if (text.endsWith("m")) return new Refusal(`which Kubernetes reads as thousandths of a byte; write ${amount}Mi`);
  return Math.ceil((Number(amount) * (BYTES[unit?.toLowerCase() ?? ""] ?? NaN)) / MIB) || undefined;
}

// Quantities are spelt as the API server spells them, so that a refresh finds no difference.
export const showCpu = (milli: number): string => (milli % 1000 === 0 ? `${milli / 1000}` : `${milli}m`);
export function showMib(mib: number): string {
  if (mib % 2 ** 20 === 0) return `${mib / 2 ** 20}Ti`;
  return mib % 1024 === 0 ? `${mib / 1024}Gi` : `${mib}Mi`;
}

/** An amount of CPU, read as thousandths of a core. */
export const cpu = scalar(
  "but must be a number of cores such as 0.5, or of thousandths such as 500m",
  (text) => {
    const [, amount, milli] = new RegExp(`^${NUMBER} ?(m?)$`).exec(text) ?? [];
    return Math.round(Number(amount) * (milli ? 1 : 1000)) || undefined;
  },
  { show: showCpu },
);

/** An amount of memory, read as MiB. */
export const memory = scalar("but must be an amount with a unit, such as 512Mi or 2Gi", readMib, { show: showMib });

/** A volume's size, read as GiB and rounded up. */
export const volumeSize = scalar(
  "but must be a size with a unit, such as 20Gi",
  (text) => {
    const mib = readMib(text);
    return typeof mib === "number" ? Math.ceil(mib / 1024) : mib;
  },
  { show: (gib) => `${gib}Gi` },
);
