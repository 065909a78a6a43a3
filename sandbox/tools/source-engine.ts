// The real Pulumi CLI and Kubernetes provider, built from their Go modules where the releases cannot be downloaded.
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import type { Log } from "../system/log";
import { capture } from "../system/process";
import { cacheEntry, installOnce, isInstalled } from "./cache";
import { cliPath, placeCli, type Engine } from "./cli-layout";
import { requirePrerequisites } from "./prerequisites";
import { runStep } from "./step";
import { sdkVersion } from "./versions";

const MODULE = path.join(__dirname, "engine");
const CLI_VERSION = "3.215.0";
const KUBERNETES_VERSION = "4.24.1";
const KUBERNETES_PLUGIN = "pulumi-resource-kubernetes";
const PACKAGES = ["github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", `./${KUBERNETES_PLUGIN}`];

/** Where the two programs spend their time. */
const OPTIMISED = [
  "std",
  "github.com/pulumi/pulumi/sdk/v3/go/...",
  "github.com/pulumi/pulumi/pkg/v3/resource/...",
  "github.com/pulumi/pulumi/pkg/v3/engine/...",
  "github.com/pulumi/pulumi/pkg/v3/backend/...",
  "github.com/google/gnostic-models/...",
  "github.com/json-iterator/...",
  "github.com/segmentio/...",
  "golang.org/x/crypto/...",
  "golang.org/x/net/http2/...",
  "google.golang.org/protobuf/...",
  "gopkg.in/...",
  "go.yaml.in/...",
  "sigs.k8s.io/json/...",
  "sigs.k8s.io/yaml/...",
];

const flags = () => [
  // Most packages never run here, and compile in half the time without optimisation.
  "-gcflags=all=-N -l -dwarf=false",
  ...OPTIMISED.map((packages) => `-gcflags=${packages}=-dwarf=false`),
  [
    "-ldflags=-s -w",
    `-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=${CLI_VERSION}`,
    // The engine warns on every command about a provider that is older than its SDK; the sandbox says it once.
    `-X github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version.Version=${sdkVersion("kubernetes")}`,
  ].join(" "),
];

function entry(): string {
  const sources = ["go.mod", "go.sum", `${KUBERNETES_PLUGIN}/main.go`];
  return cacheEntry("pulumi-source", [
    ...flags(),
    ...sources.map((file) => readFileSync(path.join(MODULE, file), "utf8")),
  ]);
}

async function build(dir: string, log: Log): Promise<void> {
  // Inside the entry, so that the next attempt clears what an interrupted build left.
  const scratch = path.join(dir, "tmp");
  mkdirSync(scratch, { recursive: true });
  const options = { cwd: MODULE, env: { ...process.env, GOWORK: "off", GOTMPDIR: scratch } };

  log("Building Pulumi from source. This happens once, and takes about 12 minutes on two cores.");
  const list = ["list", "-deps", ...PACKAGES];
  await runStep("Downloading Go modules", ["go", ...list], log, {
    ...options,
    progress: (lines) => `${lines.filter((line) => line.startsWith("go: downloading")).length} so far`,
  });
  const total = (await capture("go", list, options)).stdout.trim().split("\n").length;
  await runStep("Compiling Pulumi", ["go", "build", "-v", ...flags(), "-o", `${dir}/`, ...PACKAGES], log, {
    ...options,
    progress: (lines) => `${lines.length} of ${total} packages compiled anew`,
  });
  placeCli(path.join(dir, "pulumi"), dir);
  rmSync(scratch, { recursive: true });
}

export const hasSourceEngine = (): boolean => isInstalled(entry());

export async function sourceEngine(log: Log): Promise<Engine> {
  const dir = entry();
  requirePrerequisites({ go: !isInstalled(dir) });
  await installOnce(dir, log, () => build(dir, log));
  return {
    description: `Pulumi ${CLI_VERSION} and its Kubernetes provider ${KUBERNETES_VERSION}, built from source`,
    cli: cliPath(dir),
    plugins: new Map([[KUBERNETES_PLUGIN, path.join(dir, KUBERNETES_PLUGIN)]]),
  };
}
