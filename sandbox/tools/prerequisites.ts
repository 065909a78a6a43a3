import { spawnSync } from "node:child_process";
import { SandboxError } from "../system/log";
import { findOnPath, isExecutable, setting } from "../system/paths";

/** From this minor version on, Go fetches the newer toolchain that a module asks for. */
const OLDEST_GO_MINOR = 21;

/** Shell integration often leaves these tools as functions, with only a variable naming the executable. */
export function findConda(): string | undefined {
  return [
    findOnPath("micromamba"),
    setting("MAMBA_EXE"),
    findOnPath("mamba"),
    findOnPath("conda"),
    setting("CONDA_EXE"),
  ]
    .filter((file) => file !== undefined)
    .find(isExecutable);
}

function goProblem(): string | undefined {
  const go = findOnPath("go");
  const needed = `Go 1.${OLDEST_GO_MINOR} or newer, to build Pulumi, since its official release is not available`;
  const fix = "Install it as https://go.dev/doc/install describes.";
  if (!go) return `${needed}. ${fix}`;
  const { stdout } = spawnSync(go, ["version"], { cwd: "/", encoding: "utf8" });
  const minor = /go1\.(\d+)/.exec(stdout)?.[1];
  return minor && Number(minor) < OLDEST_GO_MINOR ? `${needed}; ${go} is 1.${minor}. ${fix}` : undefined;
}

export interface Needs {
  conda?: boolean;
  go?: boolean;
}

/** Names everything that is missing in one error. */
export function requirePrerequisites(needs: Needs, platform: NodeJS.Platform = process.platform): void {
  const linux = platform === "linux";
  const missing = [
    !linux && "Linux. Use the dev container, or on Windows WSL 2; see docs/sandbox.md#macos-and-windows.",
    linux &&
      (needs.conda === true || needs.go === true) &&
      !findOnPath("flock") &&
      "flock, to share the tool cache safely. Install your distribution's util-linux package.",
    needs.conda &&
      !findConda() &&
      "micromamba (or mamba, or conda), to install etcd and Kubernetes. Install it as " +
        "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html describes.",
    needs.go && goProblem(),
  ].filter((problem) => typeof problem === "string");
  if (missing.length > 0) throw new SandboxError(["The sandbox needs:", ...missing].join("\n  - "));
}
