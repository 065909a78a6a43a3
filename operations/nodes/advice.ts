/** Says what is known of a server whose first boot has not ended in time, and what to do about it. */
import type { V1Node } from "@kubernetes/client-node";
import { describeError, waitFor, type Wait } from "../base/wait";
import type { HetznerApi } from "../hetzner/api";
import { readServer, type NamedServer, type Server } from "../hetzner/servers";

const CONSOLE =
  "To look without SSH, open the server's console (>_) at https://console.hetzner.com, where the boot script prints " +
  "its progress and errors. For the whole log, choose Rescue, then Reset Root Password, log in there as root, and " +
  "read `journalctl -u clawfleet-node -u k3s`. More is in docs/troubleshooting.md.";

/** A step that is run again starts its server and attaches it. */
const isUnfinished = ({ status, private_net }: Server): boolean => status === "off" || private_net.length === 0;

export function describeServer(name: string, server: Server, nowSeconds: number): string {
  const { status, created, private_net, public_net, locked, rescue_enabled } = server;
  const minutes = Math.max(0, Math.round((nowSeconds - Number(created) / 1000) / 60));
  const facts = [
    `is ${status === "unknown" ? "in an unknown state" : status}`,
    `was created ${minutes} min ago`,
    private_net[0] ? `has the private address ${private_net[0].ip}` : "is not attached to the network",
    public_net?.ipv4 && `has the public address ${public_net.ipv4.ip}`,
    public_net?.ipv4?.blocked && "has had that address blocked, which only Hetzner's support can undo",
    locked && "is locked",
    rescue_enabled && "will boot the rescue system",
  ].filter((fact) => typeof fact === "string");
  return `Hetzner says that ${name} ${new Intl.ListFormat("en-GB").format(facts)}.`;
}

/** A host reports nothing until k3s has reached the cluster. */
export function lastPhase(node: V1Node | undefined): string {
  if (!node) return "Its k3s has not reached the cluster. Before that, a host installs packages and downloads k3s.";
  const { status, message } = node.status?.conditions?.find(({ type }) => type === "Ready") ?? {};
  if (status === "Unknown") return "Its k3s reached the cluster, and then fell silent.";
  return `Its k3s has reached the cluster, and says: ${message?.replace(/\.$/, "") ?? "nothing yet"}.`;
}

/** A node's name is the fleet's, its pool and slot, and a hash. */
function replacement(fleet: string, name: string): string {
  const key = `nodes.${name.slice(fleet.length + 1, name.lastIndexOf("-"))}.replace`;
  return `To replace this node alone, first run \`pulumi config set --path ${key} 1\`, or raise that number if it is set.`;
}

export interface Boot extends Omit<Wait, "advice"> {
  servers: NamedServer[];
  /** Further sentences, for servers that run. */
  more: () => string[];
}

async function explain(hetzner: HetznerApi, { servers, more }: Boot): Promise<string[]> {
  const found = await Promise.all(servers.map(({ id }) => readServer(hetzner, id)));
  const facts = servers.map(({ name }, i) =>
    found[i] ? describeServer(name, found[i], hetzner.now) : `Hetzner no longer has ${name}.`,
  );
  if (found.some((server) => !server || isUnfinished(server))) {
    return [...facts, "Run `pulumi up` again, which starts and attaches a server, and says what to do if it is gone."];
  }
  return [...facts, ...more(), CONSOLE];
}

/** As `waitFor`. Hetzner is asked only once the time is up. */
export async function waitForBoot(hetzner: HetznerApi, boot: Boot, obstacle: () => Promise<string | undefined>) {
  try {
    await waitFor({ ...boot, advice: "" }, obstacle);
  } catch (error) {
    const lines = await explain(hetzner, boot).catch((failure: unknown) => [describeError(failure), CONSOLE]);
    throw new Error([describeError(error).trim(), ...lines].join("\n"), { cause: error });
  }
}

const GO_ON = "Run `pulumi up` again to go on waiting.";

export const joinAdvice = (fleet: string, name: string, node: V1Node | undefined): string[] => [
  lastPhase(node),
  `${GO_ON} ${replacement(fleet, name)}`,
];

export const API_ADVICE = [
  "Either k3s has not started yet, or this machine cannot reach it: if access.apiCidrs is set, it must hold this " +
    "machine's address.",
  GO_ON,
];
