// What a real node is made of, beyond the sandbox's usual tools.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { SandboxError, type Log } from "../../system/log";
import { findOnPath } from "../../system/paths";
import { cacheEntry, installOnce, isInstalled } from "../../tools/cache";
import { debianPackages } from "../../tools/debian";
import { requirePrerequisites } from "../../tools/prerequisites";
import { runStep } from "../../tools/step";

export interface NodeTools {
  /** A root directory with the distribution's containerd, runc, network tools, BusyBox and dumb-init. */
  packages: string;
  /** Holds the executables that are built from `programs/`. */
  programs: string;
}

const PACKAGES = [
  ...["containerd", "runc", "containernetworking-plugins"],
  ...["iptables", "ipset", "conntrack", "nftables", "netbase"],
  ...["busybox", "dumb-init"],
];

/** Programs that run on this machine, with the package that has each. */
const COMMANDS = { ip: "iproute2", unshare: "util-linux", nsenter: "util-linux", "mkfs.ext4": "e2fsprogs" };

const MODULE = path.join(__dirname, "programs");
/** As for Pulumi, so that the two builds share their compiled packages. */
const FLAGS = ["-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"];

/** Names in one error all that keeps this machine from running a node. */
export function requireNodeHost(): void {
  const missing = [
    process.getuid?.() !== 0 && "root, to make namespaces and mount file systems. Run it with sudo.",
    !findOnPath("apt-get") && "Debian or Ubuntu, whose packages hold containerd.",
    ...Object.entries(COMMANDS).map(([name, source]) => !findOnPath(name) && `${name}. Install the package ${source}.`),
    !existsSync("/proc/sys/net/bridge") && "the kernel module br_netfilter. Run `modprobe br_netfilter`.",
    !existsSync("/dev/loop-control") && "loop devices. Run `modprobe loop`.",
  ].filter((problem) => typeof problem === "string");
  if (missing.length > 0) throw new SandboxError(["--containers needs:", ...missing].join("\n  - "));
}

/** Builds packages that the module in `programs/` has or requires, and returns the directory of their executables. */
async function build(name: string, packages: string, what: string, log: Log): Promise<string> {
  const sources = readdirSync(MODULE, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const texts = sources.map(({ parentPath, name }) => readFileSync(path.join(parentPath, name), "utf8"));
  const entry = cacheEntry(name, [...FLAGS, ...texts.sort()]);
  requirePrerequisites({ go: !isInstalled(entry) });
  await installOnce(entry, log, (dir) =>
    runStep(`Building ${what}`, ["go", "build", "-buildvcs=false", ...FLAGS, "-o", `${dir}/`, packages], log, {
      cwd: MODULE,
      env: { ...process.env, GOWORK: "off" },
    }),
  );
  return entry;
}

/** No distribution has a package of it. */
export async function buildKubeStateMetrics(log: Log): Promise<string> {
  const name = "kube-state-metrics";
  return path.join(await build(name, `k8s.io/${name}/v2`, name, log), name);
}

export async function acquireNodeTools(log: Log): Promise<NodeTools> {
  const [packages, programs] = await Promise.all([
    debianPackages("node", PACKAGES, log),
    build("node-programs", "./...", "the network policy controller and the stand-ins", log),
  ]);
  return { packages, programs };
}
