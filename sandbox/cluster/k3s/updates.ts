import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../system/log";
import { Secret, type PodObject } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import type { Outcome } from "../kubelet/pod-status";
import { nodeOf } from "../kubelet/registration";
import type { ClusterDelays, Host } from "../model/context";
import type { Journal } from "../model/journal";
import { readSetup, type NodeSetup } from "../model/setup";
import type { Files } from "../model/user-data";
import { isOlder, minorOf } from "../model/versions";
import { apiSettingsOf, type ApiSettings } from "./api-server";
import { etcdCommand } from "./host-commands";
import { restartProblem, type JoinTarget } from "./join";
import { registriesFile } from "./registries";

const script = "usr/local/sbin/clawfleet-update.sh";
const restartMs = 500;

/** The files that a pod brings for its host, if the update script is among them. */
export function deliveredFiles({ metadata, spec }: PodObject, objects: Objects): Files | undefined {
  const source = spec?.volumes?.find(({ secret }) => secret?.items?.some(({ path }) => path === script))?.secret;
  if (!source?.items) return undefined;
  const data = objects.get(Secret, source.secretName ?? "", metadata.namespace)?.data;
  return new Map(
    source.items.map(({ key, path }) => [`/${path}`, Buffer.from(data?.[key] ?? "", "base64").toString()]),
  );
}

/** What a pod lacks to act on its host, if anything. */
export function missingPrivilege({ spec }: PodObject): string | undefined {
  const root = spec?.volumes?.find(({ hostPath }) => hostPath?.path === "/");
  const privileged = spec?.containers.filter(({ securityContext }) => securityContext?.privileged) ?? [];
  const mounts = privileged.flatMap(({ volumeMounts = [] }) => volumeMounts);
  if (!spec?.hostPID) return "hostPID";
  if (privileged.length === 0) return "a privileged container";
  return mounts.some(({ name, readOnly }) => name === root?.name && !readOnly) ? undefined : "the host's / to write to";
}

/** The kubelet starts no pod while it cannot read its resolv.conf (Kubernetes, pkg/kubelet/network/dns/dns.go). */
function checkPodsStart({ config }: NodeSetup, files: Files): void {
  const flag = config["kubelet-arg"].findLast((arg) => arg.startsWith("resolv-conf="));
  const path = flag?.slice("resolv-conf=".length) ?? config["resolv-conf"];
  const stock = ["/etc/resolv.conf", "/run/systemd/resolve/resolv.conf", "/dev/null"];
  if (path && !files.has(path) && !stock.includes(path)) throw new Error(`no new pod started: there is no ${path}`);
}

/** The host's setup with these files installed. Throws the error with which its k3s would exit. */
export function setupWith(host: Host, files: Files, cluster: JoinTarget): NodeSetup {
  const setup = readSetup(new Map([...host.files, ...files]), host.name);
  const { role, version } = host.setup;
  if (setup?.name !== host.name || setup.role !== role) throw new Error("a node keeps its name and its role");
  if (isOlder(setup.version, version)) throw new Error(`${setup.version} is older than ${version}`);
  const problem = restartProblem(setup, cluster);
  if (problem) throw new Error(problem);
  if ((setup.volumeGib ?? 0) > (host.attachedGib ?? 0)) throw new Error("the volume has not grown to that size");
  nodeOf({ ...host, setup });
  checkPodsStart(setup, new Map([...host.files, ...files]));
  return setup;
}

/** What an update needs from the host's cluster. */
export interface UpdateContext {
  journal: Journal;
  delays: ClusterDelays;
  updateFails(host: Host): boolean;
  /** Undefined while the API is down. */
  target(): JoinTarget | undefined;
  /** The one real API server stands for those of all servers, and has the settings of the last that was updated. */
  reconfigure(settings: ApiSettings): Promise<void>;
  setRestarting(host: Host, restarting: boolean): void;
}

/** Simulates the script that installs files on a live host, restarts k3s, and rolls back if that does not come up. */
export class HostUpdates {
  /** By pod uid. */
  private readonly outcomes = new Map<string, Outcome>();

  constructor(
    private readonly objects: Objects,
    private readonly context: UpdateContext,
  ) {}

  /** The state of a pod whose containers have started; undefined if it runs neither the script nor a command for etcd. */
  outcomeOf(pod: PodObject, host: Host): Outcome | undefined {
    const { uid } = pod.metadata;
    const known = this.outcomes.get(uid);
    if (known) return known;
    const files = deliveredFiles(pod, this.objects);
    const command = etcdCommand(pod);
    if (!files && !command) return undefined;
    const missing = missingPrivilege(pod);
    if (missing) return { phase: "Failed", message: `the host cannot be changed without ${missing}` };
    const cluster = this.context.target();
    if (!cluster || host.restarting) return { phase: "Running" };
    if (!files) return command?.(host, cluster.members);

    this.outcomes.set(uid, { phase: "Running" });
    this.context.journal.event("update-begun", host.name);
    this.context.setRestarting(host, true);
    void sleep(Math.max(restartMs, this.context.delays.hostUpdate ?? 0), undefined, { ref: false }).then(async () => {
      this.outcomes.set(uid, await this.install(host, files, cluster));
      this.context.setRestarting(host, false);
    });
    return { phase: "Running" };
  }

  private async install(host: Host, files: Files, cluster: JoinTarget): Promise<Outcome> {
    const { journal } = this.context;
    const before = host.setup.version;
    // The script removes the files of the last revision that this one lacks.
    const listed = host.files.get("/etc/clawfleet/files")?.split("\n") ?? [];
    const dropped = files.has("/etc/clawfleet/files") ? listed.filter((path) => !files.has(path)) : [];
    let registries: Files;
    try {
      if (this.context.updateFails(host)) throw new Error("a fault was injected");
      const setup = setupWith(host, files, cluster);
      registries = registriesFile(files, setup);
      if (setup.role === "server") await this.context.reconfigure(apiSettingsOf(setup.config, files));
      host.setup = setup;
    } catch (error) {
      journal.event("host-rolled-back", host.name);
      return { phase: "Failed", message: `the update failed, so the host was rolled back: ${messageOf(error)}` };
    }
    for (const path of dropped) host.files.delete(path);
    for (const [path, text] of [...files, ...registries]) host.files.set(path, text);
    journal.event("host-updated", host.name);
    const { role, version } = host.setup;
    if (role === "server" && minorOf(version) > minorOf(before) + 1) {
      journal.incident("version-skew", `server ${host.name} skipped a minor, from ${before} to ${version}`);
    }
    return { phase: "Succeeded" };
  }
}
