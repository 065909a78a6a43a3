import type { Host } from "./context";

const numbersOf = (version: string) => (version.match(/(?<!k)\d+/g) ?? []).map(Number);

export const minorOf = (version: string) => numbersOf(version)[1] ?? 0;

/** For versions such as v1.12.0 and v1.36.5+k3s1. */
export function isOlder(version: string, than: string): boolean {
  const other = numbersOf(than);
  const differences = numbersOf(version).map((number, index) => number - (other[index] ?? 0));
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}

/** No agent may be a minor ahead of a server. Servers may be one apart, as they are in any rolling upgrade. */
export function skews(hosts: readonly Pick<Host, "setup" | "live">[]): string[] {
  const running = hosts.filter(({ live }) => live).map(({ setup }) => setup);
  const servers = running.filter(({ role }) => role === "server");
  return running.flatMap(({ name, role, version }) => {
    const allowed = role === "server" ? 1 : 0;
    const behind = servers.find((server) => minorOf(version) - minorOf(server.version) > allowed);
    return behind ? `${name} runs ${version} while server ${behind.name} runs ${behind.version}` : [];
  });
}
