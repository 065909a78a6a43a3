import { existsSync, mkdirSync, mkdtempSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { projectName } from "../config/stack-file/project";
import { startClusters, type ClusterDelays } from "./cluster";
import { checkContainers, prepareContainers, type Containers } from "./containers";
import { BUCKET_URL } from "./containers/network/addresses";
import { placesIn, sandboxEnvironment } from "./environment";
import { startHetzner, type Hetzner, type Options as HetznerOptions } from "./hetzner";
import { installPlugins, userPlugins } from "./plugins/install";
import { mirrorProject } from "./project";
import { startS3, type S3 } from "./s3";
import { readStackFile, sandboxCopy, type StackFile } from "./stack/file";
import { longhornEnvironment } from "./stack/longhorn-source";
import { bucketsOf, namesCluster, withBucketsAt, withCluster } from "./stack/needs";
import { newCipher } from "./stack/passphrase";
import { logToStderr, SandboxError, type Log } from "./system/log";
import { CHECKOUT } from "./system/paths";
import { capture, type CaptureOptions, type Output } from "./system/process";
import { removeOnExit } from "./system/watchdog";
import { acquireTools } from "./tools";

export interface SandboxOptions {
  /** Pulumi.dev.yaml in `settings` by default. */
  stackFile?: string;
  /** The Pulumi project to run; this checkout by default. */
  project?: string;
  /** The directory with the project file, if that of `project` is not to be used. */
  settings?: string;
  hetzner?: HetznerOptions;
  delays?: ClusterDelays;
  /** Runs each server as a real node, with real containers. It needs root. */
  containers?: boolean;
  log?: Log;
}

export interface RunOptions {
  /** Added to the sandbox's environment; `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** Aborting kills the command and its descendants at once, as a power cut would. */
  signal?: AbortSignal;
  onOutput?: CaptureOptions["onOutput"];
}

export interface Sandbox {
  /** The project directory, which holds the stack files' copies. */
  dir: string;
  /** Holds `pulumi` and `kubectl`, and leads the PATH of `env`. */
  binDir: string;
  env: NodeJS.ProcessEnv;
  /** The selected stack. */
  stack: string;
  hetzner: Hetzner;
  /** It outlives every stack and cluster. */
  s3: S3;
  cluster: Awaited<ReturnType<typeof startClusters>>;
  containers?: Containers;
  run(command: string, args: readonly string[], options?: RunOptions): Promise<Output>;
  /** Adds a stack in the same Hetzner project without selecting it, and returns its name. */
  addStack(file: string): Promise<string>;
  stop(): Promise<void>;
}

type Cleanup = () => unknown;

/** Starts an empty simulated Hetzner project, with a stack that is ready for `pulumi up`. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const cleanups: Cleanup[] = [];
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= unwind(cleanups));
  try {
    return { ...(await assemble(options, (cleanup) => cleanups.push(cleanup))), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Runs the cleanups, last first, even if one fails. */
async function unwind(cleanups: Cleanup[]): Promise<void> {
  try {
    await cleanups.pop()?.();
  } finally {
    if (cleanups.length > 0) await unwind(cleanups);
  }
}

async function assemble(options: SandboxOptions, defer: (cleanup: Cleanup) => void): Promise<Omit<Sandbox, "stop">> {
  const { log = logToStderr, project = CHECKOUT, settings = project } = options;
  // The user's mistakes come to light before any long install.
  const namespace = projectName(settings);
  const firstStack = readStackFile(options.stackFile ?? path.join(settings, "Pulumi.dev.yaml"), namespace, log);
  const plugins = userPlugins();
  if (options.containers) checkContainers(firstStack);
  const [{ engine, binDir }, cipher] = await Promise.all([acquireTools(log), newCipher()]);

  const places = placesIn(realpathSync(mkdtempSync(path.join(tmpdir(), "clawfleet-"))));
  defer(removeOnExit(places.root));
  const clusterDir = path.join(places.root, "clusters");
  for (const dir of [places.state, places.bin, clusterDir]) mkdirSync(dir);
  mirrorProject(project, places.project, settings);
  symlinkSync(engine.cli, path.join(places.bin, "pulumi"));
  symlinkSync(path.join(binDir, "kubectl"), path.join(places.bin, "kubectl"));
  const nodesDir = path.join(places.root, "nodes");
  const containers = options.containers ? await prepareContainers(firstStack, binDir, nodesDir, log) : undefined;
  log(engine.description);
  log(`Plugins, ${installPlugins(places.pulumiHome, engine.plugins, plugins)}`);
  const longhorn = await longhornEnvironment(firstStack, places.root, log);

  const hetzner = await startHetzner(options.hetzner);
  defer(() => hetzner.stop());
  const s3 = await startS3();
  defer(() => s3.stop());
  const s3Endpoint = s3.endpoint;
  const realNodes = containers?.nodesWith(s3Endpoint);
  const { delays } = options;
  const cluster = await startClusters({ hetzner, binDir, dir: clusterDir, s3Endpoint, delays, realNodes });
  defer(() => cluster.stop());

  const { endpoint, token } = hetzner;
  const access = { endpoint, token, s3Endpoint, passphrase: cipher.passphrase, kubeconfig: cluster.kubeconfigPath };
  const env = { ...sandboxEnvironment(process.env, places, access), ...longhorn };

  const running = new Map<AbortController, Promise<Output>>();
  defer(() => {
    for (const abort of running.keys()) abort.abort();
    return Promise.allSettled(running.values());
  });
  const run: Sandbox["run"] = (command, args, { env: extra, signal, onOutput } = {}) => {
    // Not AbortSignal.any: on Node 20 it lets a timeout signal be collected before it fires.
    const abort = new AbortController();
    if (signal?.aborted) abort.abort();
    signal?.addEventListener("abort", () => abort.abort());
    const result = capture(command, args, {
      cwd: places.project,
      env: { ...env, ...extra },
      signal: abort.signal,
      onOutput,
    });
    running.set(abort, result);
    return result.finally(() => running.delete(abort));
  };

  const initStack = async (stack: StackFile, ...flags: string[]) => {
    const fileOf = (name: string) => path.join(places.project, `Pulumi.${name}.yaml`);
    let name = stack.name;
    for (let copy = 2; existsSync(fileOf(name)); copy++) name = `${stack.name}-${copy}`;

    if (namesCluster(stack)) {
      log("Starting a simulated cluster in place of the one that cluster.kubeconfig names ...");
      stack = withCluster(stack, await cluster.bootBareCluster({ certManager: true }));
    }
    if (containers) stack = withBucketsAt(stack, BUCKET_URL.origin);
    const { text, replaced, config } = sandboxCopy(stack, token, cipher);
    for (const { bucket, accessKey, secretKey } of bucketsOf(config, namespace)) {
      if (bucket) s3.addBucket(bucket);
      if (accessKey && secretKey) s3.addAccount(accessKey, secretKey);
    }
    if (replaced.length > 0) log(`Your secrets cannot be decrypted here, so these are random: ${replaced.join(", ")}`);
    writeFileSync(fileOf(name), text);
    const { code, stderr } = await run("pulumi", ["stack", "init", name, "--non-interactive", ...flags]);
    if (code !== 0) throw new SandboxError(`Pulumi cannot make the stack ${name}: ${stderr.trim()}`);
    return name;
  };

  return {
    dir: places.project,
    binDir: places.bin,
    env,
    stack: await initStack(firstStack),
    hetzner,
    s3,
    cluster,
    containers,
    run,
    addStack: async (file) => initStack(readStackFile(file, namespace, log), "--no-select"),
  };
}
