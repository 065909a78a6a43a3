import type { OpenBucket } from "../s3/client";
import { messageOf } from "../system/log";
import { ControlPlane } from "./control-plane";
import { placeholderDumps } from "./dumps";
import { ingressStatus } from "./ingress-status";
import { addons } from "./k3s/addons";
import { apiSettingsOf } from "./k3s/api-server";
import { loadAuthorities, type Authorities } from "./k3s/authorities";
import { CertManager, certManagerKinds } from "./k3s/cert-manager";
import { Etcd } from "./k3s/etcd";
import { HelmChart, helmController } from "./k3s/helm";
import { caProblem, type JoinTarget } from "./k3s/join";
import { memberRemovals } from "./k3s/removals";
import { etcdSnapshots } from "./k3s/snapshots";
import { HostUpdates } from "./k3s/updates";
import { Controllers, type Controller } from "./kube/controllers";
import { ApiConnection, type Credentials } from "./kube/http";
import { Node, watchedKinds, type PodObject } from "./kube/kinds";
import { Kube } from "./kube/kube";
import { longhornKinds } from "./kube/longhorn";
import { Jobs, type JobResult } from "./kubelet/jobs";
import { leases, nodes } from "./kubelet/nodes";
import { pods } from "./kubelet/pods";
import { longhorn } from "./longhorn";
import { upgradeProblem } from "./longhorn/upgrade";
import { nthAddress } from "./model/addresses";
import { Contents } from "./model/contents";
import { k3sRuns, type ClusterContext, type ClusterDelays, type Host } from "./model/context";
import type { Journal } from "./model/journal";
import type { RealNodes } from "./model/real-nodes";
import type { Founding, K3sConfig } from "./model/setup";
import { skews } from "./model/versions";
import { Relay } from "./relay";
import { Watcher } from "./watcher";

export interface ClusterOptions {
  /** The name of its Hetzner network. */
  name: string;
  binDir: string;
  dir: string;
  journal: Journal;
  imageFails: (image: string) => boolean;
  updateFails: (host: Host) => boolean;
  delays: ClusterDelays;
  openBucket: OpenBucket;
  /** Runs a Job's pod in place of the simulation, or returns undefined. */
  runJob: (pod: PodObject, kube: Kube) => Promise<JobResult> | undefined;
  /** What runs in it besides k3s. */
  extras?: (context: ClusterContext) => Controller[];
  /** Without it, the kubelets are simulated. */
  realNodes?: RealNodes;
  /** Called when etcd's members or the nodes have changed. */
  onChange: () => void;
}

interface Running {
  admin: Credentials;
  /** The port through which clients reach the API. It closes during an outage. */
  publicPort: number;
  config: K3sConfig;
  kube: Kube;
  contents: Contents;
  watcher: Watcher;
  certManager: CertManager;
}

/** One k3s cluster: a real control plane, its simulated members and the controllers that simulate the rest. */
export class Cluster {
  readonly etcd: Etcd;
  readonly hosts = new Map<string, Host>();
  running?: Running;
  /** An outage that a test asked for. */
  apiForcedDown = false;
  private readonly names = new Set(["localhost", "127.0.0.1", "::1", "kubernetes", "kubernetes.default"]);
  private readonly relay = new Relay(() => this.apiPort);
  private readonly controllers = new Controllers(
    () => this.apiPort !== undefined && this.running?.kube.serves() === true,
    (error) => this.options.journal.incident("simulator-error", messageOf(error)),
  );
  private plane?: ControlPlane;
  private stopped = false;

  constructor(private readonly options: ClusterOptions) {
    this.etcd = new Etcd(options.journal);
  }

  get name(): string {
    return this.options.name;
  }

  get realNodes(): RealNodes | undefined {
    return this.options.realNodes;
  }

  /** Where the real API server listens, unless the API is down. */
  get apiPort(): number | undefined {
    return this.stopped || this.apiForcedDown || !this.etcd.hasQuorum ? undefined : this.running?.admin.port;
  }

  /** What a joining node finds; undefined while the API is down. */
  get joinTarget(): JoinTarget | undefined {
    if (!this.running || this.apiPort === undefined) return undefined;
    const { config, admin, kube } = this.running;
    const nodeNames = [...this.hosts.values()]
      .filter(({ name, wiped }) => !wiped || kube.get(Node, name))
      .map(({ name }) => name);
    const members = [...this.etcd.members];
    return { config, serverCa: admin.ca, names: [...this.names], members, nodeNames };
  }

  /** Starts the control plane as the founder's k3s would, or throws the error with which that k3s would exit. */
  async found(founder: Host, { config, tls }: Founding): Promise<void> {
    const { binDir, dir, journal } = this.options;
    this.admit(founder);
    const authorities = await loadAuthorities(tls);
    const problem = caProblem(config.token, authorities.server.cert);
    if (problem) throw new Error(problem);
    this.checkWanted();

    const [podCidr = "", serviceCidr = ""] = [config["cluster-cidr"][0], config["service-cidr"][0]];
    const clusterDomain = config["cluster-domain"];
    const service = "kubernetes.default.svc";
    for (const name of [service, `${service}.${clusterDomain}`, nthAddress(serviceCidr, 1)]) this.names.add(name);
    const onExit = (message: string) => journal.incident("simulator-error", message);
    const real = this.realNodes && { serviceCidr, tunnel: this.realNodes.tunnel };
    const names = [...this.names];
    const api = apiSettingsOf(config, founder.files);
    this.plane = new ControlPlane({ binDir, dir, authorities, names, podCidr, clusterDomain, api, real, onExit });
    const admin = await this.plane.start();
    const publicPort = await this.relay.listen("127.0.0.1", 0);
    if (this.stopped) this.relay.close();
    this.checkWanted();
    this.running = { admin, publicPort, config, ...this.startControllers(admin, config, authorities) };
  }

  admit(host: Host): void {
    this.hosts.set(host.name, host);
    if (host.setup.role === "server") this.etcd.add(host);
    this.certify(host);
  }

  /** Whether this host's k3s answers on the API's port. */
  isServedBy(host: Host): boolean {
    return this.running !== undefined && k3sRuns(host) && this.etcd.members.has(host);
  }

  /** The host's server was deleted or rebuilt. */
  lose(host: Host, how: "deleted" | "rebuilt"): void {
    this.running?.watcher.diskLost(host, how);
    this.etcd.guardQuorum(`the loss of server ${host.name}`, () => Object.assign(host, { live: false, wiped: true }));
  }

  /** Call this when one of its hosts has changed, or an outage has begun or ended. */
  refresh(): void {
    this.relay.review();
    this.realNodes?.refresh();
    this.running?.watcher.checkPower();
    for (const skew of skews([...this.hosts.values()])) this.options.journal.incident("version-skew", skew);
    this.controllers.wake();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.relay.close();
    this.running?.kube.stop();
    await Promise.all([this.realNodes?.stop(), this.plane?.stop()]);
  }

  /** Adds a server's names to the API's certificate. */
  private certify({ name, address, setup }: Host): void {
    const added = [name, address, ...setup.config["tls-san"]].filter((wanted) => !this.names.has(wanted));
    if (setup.role !== "server" || added.length === 0) return;
    for (const wanted of added) this.names.add(wanted);
    this.plane?.certify([...this.names]).catch((error: unknown) => {
      this.options.journal.incident("simulator-error", messageOf(error));
    });
  }

  private setRestarting(host: Host, restarting: boolean): void {
    if (this.stopped) return;
    const change = () => (host.restarting = restarting);
    // A lone server cannot restart without an outage.
    if (this.etcd.members.size === 1) change();
    else this.etcd.guardQuorum(`the restart of ${host.name}`, change);
    this.certify(host);
    this.options.onChange();
  }

  private checkWanted(): void {
    if (this.stopped) throw new Error("the cluster ended while it was starting");
  }

  private startControllers(admin: Credentials, config: K3sConfig, authorities: Authorities) {
    const { client: clientAuthority, server: serverAuthority } = authorities;
    const { hosts, etcd, controllers, realNodes } = this;
    const { journal, imageFails, updateFails, onChange, delays, openBucket, runJob, extras } = this.options;
    const kinds = { builtIn: watchedKinds, custom: [...longhornKinds, ...certManagerKinds, HelmChart] };
    const kube = new Kube(new ApiConnection(admin), kinds, () => controllers.wake());
    const contents = new Contents(kube);
    const elapsed = (key: string, ms: number) => controllers.elapsed(key, ms);
    const context: ClusterContext = { kube, hosts, imageFails, elapsed, contents, delays, openBucket, realNodes };

    // The watcher goes first, to see a deleted Node's host before it is forgotten.
    const watcher = new Watcher(kube, hosts, journal);
    kube.observe(Node, (before, after) => {
      const host = before && !after ? hosts.get(before.metadata.name) : undefined;
      if (!host) return;
      hosts.delete(host.name);
      // k3s skips a Node whose member it believes to be gone (onRemove in pkg/etcd/member_controller.go).
      if (!before?.metadata.annotations?.["etcd.k3s.cattle.io/removed-node-name"]) etcd.remove(host);
      onChange();
    });

    const updates = new HostUpdates(kube, {
      journal,
      delays,
      updateFails,
      target: () => this.joinTarget,
      reconfigure: async (settings) => this.plane?.reconfigure(settings),
      setRestarting: (host, restarting) => this.setRestarting(host, restarting),
    });
    const certManager = new CertManager(context);
    const storage = longhorn(context);
    const jobs = new Jobs(
      [(pod) => runJob(pod, kube), etcdSnapshots(context), placeholderDumps(context), ...storage.programs],
      () => controllers.wake(),
    );
    controllers.add(
      nodes(context, etcd.members),
      realNodes?.serve({ context, config, admin, clientAuthority, serverAuthority, apiPort: () => this.apiPort }) ??
        leases(context),
      memberRemovals(context, etcd, onChange),
      pods(context, {
        crash: (pod) => upgradeProblem(pod, kube),
        job: (pod, host) => jobs.outcomeOf(pod, host) ?? updates.outcomeOf(pod, host),
      }),
    );
    controllers.add(
      addons(context, config),
      ...storage.controllers,
      () => certManager.reconcile(),
      ingressStatus(context),
      ...(extras?.(context) ?? []),
    );
    if (!config["disable-helm-controller"]) controllers.add(helmController(context));
    return { kube, contents, watcher, certManager };
  }
}
