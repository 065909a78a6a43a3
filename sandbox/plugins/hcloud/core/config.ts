import { isLoopback } from "../../../../config/values/loopback";
import { UNKNOWN, type Failure, type Props } from "../../protocol/serve";

export interface Settings {
  endpoint: string;
  token: string;
  /** Milliseconds to wait before the poll with this number, from 0. */
  pollDelay(poll: number): number;
}

const UNITS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** A Go duration, such as `1m30s`, in milliseconds. */
function parseDuration(text: string): number {
  if (text === "0") return 0;
  if (/^[\d.]+$/.test(text)) throw new Error(`time: missing unit in duration "${text}"`);
  const parts = [...text.matchAll(/(\d*\.?\d+)(ns|us|µs|ms|s|m|h)/g)];
  if (parts.map(([part]) => part).join("") !== text) throw new Error(`time: invalid duration "${text}"`);
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNITS[unit] ?? 0), 0);
}

/** Secrets in the provider's own configuration arrive wrapped, whatever it accepts elsewhere. */
function setting(value: unknown): string | undefined {
  if (typeof value === "object" && value !== null && "value" in value) return setting(value.value);
  return typeof value === "string" && value !== "" ? value : undefined;
}

function requireLoopback(endpoint: string | undefined): string {
  if (endpoint && URL.canParse(endpoint) && isLoopback(new URL(endpoint))) return endpoint.replace(/\/+$/, "");
  throw new Error(
    "The sandbox's hcloud stand-in talks only to the simulator: HCLOUD_ENDPOINT must name a loopback address, " +
      `but it is ${endpoint ?? "not set"}.`,
  );
}

export function configFailures(config: Props, env: NodeJS.ProcessEnv): Failure[] {
  const token = setting(config.token) ?? setting(env.HCLOUD_TOKEN);
  const pollFunction = setting(config.pollFunction);
  const failures: Failure[] = [];
  const fail = (property: string, problem: string) =>
    failures.push({ property, reason: `could not validate provider configuration: ${problem}` });
  if (token && token !== UNKNOWN && token.length !== 64) {
    fail("token", "entered token is invalid (must be exactly 64 characters long)");
  }
  if (pollFunction && !["constant", "exponential", UNKNOWN].includes(pollFunction)) {
    fail("pollFunction", `expected poll_function to be one of ["constant" "exponential"], got ${pollFunction}`);
  }
  return failures;
}

export function readSettings(config: Props, env: NodeJS.ProcessEnv): Settings {
  const endpoint = requireLoopback(setting(config.endpoint) ?? setting(env.HCLOUD_ENDPOINT));
  const token = setting(config.token) ?? setting(env.HCLOUD_TOKEN);
  if (!token) throw new Error("Missing Hetzner Cloud API token: set hcloud:token or HCLOUD_TOKEN.");
  const interval = parseDuration(setting(config.pollInterval) ?? "500ms");
  const constant = setting(config.pollFunction) === "constant";
  return { endpoint, token, pollDelay: (poll) => (constant ? interval : Math.min(interval * 2 ** poll, 60_000)) };
}
