import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { startProcess, type RunningProcess } from "../system/process";
import type { ApiSettings } from "./k3s/api-server";
import type { Authorities } from "./k3s/authorities";
import { ApiConnection, type Credentials } from "./kube/http";
import { kubeconfig, replaceFile } from "./kubeconfig";
import { issue, newKey } from "./model/pki";

export interface ControlPlaneOptions {
  binDir: string;
  dir: string;
  authorities: Authorities;
  /** The names in the API's certificate. */
  names: string[];
  podCidr: string;
  clusterDomain: string;
  api: ApiSettings;
  /** For real nodes: the Services' range, and the socket through which the API reaches those nodes. */
  real?: { serviceCidr: string; tunnel: string };
  onExit: (message: string) => void;
}

type Flags = Record<string, string | number | boolean>;

const startTimeoutMs = 120_000;

/** Controllers that would wait for a real kubelet or a metrics API. */
const idleControllers = ["persistentvolume-attach-detach-controller", "horizontal-pod-autoscaler-controller"];

/** A real etcd, API server, controller manager and scheduler, all on loopback. */
export class ControlPlane {
  private processes: RunningProcess[] = [];
  private apiServer?: { process: RunningProcess; settings: ApiSettings; etcdPort: number; admin: Credentials };
  /** Whether every program has started, so that one that exits now has failed. */
  private isUp = false;
  private stopped = false;
  private failure?: string;
  private readonly servingKey = newKey();

  constructor(private readonly options: ControlPlaneOptions) {}

  /** Resolves, once the API is ready, to an administrator's way in. */
  async start(): Promise<Credentials> {
    const { dir, authorities, names } = this.options;
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    await this.certify(names);
    const admin = await issue(authorities.client, {
      subject: "CN=system:admin, O=system:masters",
      usage: "clientAuth",
    });

    // Another process can take a free port before ours binds it.
    for (let attempt = 1; ; attempt++) {
      const [port = 0, etcdPort = 0, peerPort = 0] = await freePorts(3);
      const credentials = { port, ca: authorities.server.cert, ...admin };
      try {
        this.startEtcd(etcdPort, peerPort);
        this.startApiServer(etcdPort, credentials, this.options.api);
        await this.ready(credentials);
        this.startControllers(credentials);
        this.isUp = true;
        return credentials;
      } catch (error) {
        await this.stopProcesses();
        if (attempt === 3 || !this.failure?.includes("address already in use")) throw error;
        this.failure = undefined;
      }
    }
  }

  /** Issues the API's certificate. A running API server picks it up by itself. */
  async certify(names: string[]): Promise<void> {
    const request = { subject: "CN=k3s, O=k3s", usage: "serverAuth", names, key: this.servingKey } as const;
    this.file("serving.crt", (await issue(this.options.authorities.server, request)).cert);
  }

  /** Restarts the API server if these settings are new. If it dies of them, it gets the old ones back and this throws. */
  async reconfigure(settings: ApiSettings): Promise<void> {
    const before = this.apiServer?.settings;
    if (!before || isDeepStrictEqual(before, settings)) return;
    this.isUp = false;
    try {
      await this.restartApiServer(settings);
    } catch (error) {
      await this.restartApiServer(before);
      throw error;
    } finally {
      this.isUp = true;
    }
  }

  private async restartApiServer(settings: ApiSettings): Promise<void> {
    if (!this.apiServer) return;
    const { process, etcdPort, admin } = this.apiServer;
    this.processes = this.processes.filter((one) => one !== process);
    await process.stop();
    this.failure = undefined;
    this.startApiServer(etcdPort, admin, settings);
    await this.ready(admin);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.stopProcesses();
  }

  private async stopProcesses(): Promise<void> {
    await Promise.all(this.processes.splice(0).map((child) => child.stop()));
    rmSync(path.join(this.options.dir, "etcd"), { recursive: true, force: true });
  }

  private startEtcd(port: number, peerPort: number): void {
    const [client, peer] = [`http://127.0.0.1:${port}`, `http://127.0.0.1:${peerPort}`];
    this.run("etcd", {
      "data-dir": path.join(this.options.dir, "etcd"),
      "listen-client-urls": client,
      "advertise-client-urls": client,
      "listen-peer-urls": peer,
      "initial-advertise-peer-urls": peer,
      "initial-cluster": `default=${peer}`,
      "heartbeat-interval": 50,
      "election-timeout": 250,
      // Its data never outlives the sandbox.
      "unsafe-no-fsync": true,
    });
  }

  private startApiServer(etcdPort: number, admin: Credentials, settings: ApiSettings): void {
    const { port, cert, key } = admin;
    const { flags, authentication } = settings;
    const { authorities, clusterDomain, real } = this.options;
    const serviceKey = this.file("service.key", authorities.serviceKey);
    const process = this.run("kube-apiserver", {
      "etcd-servers": `http://127.0.0.1:${etcdPort}`,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "secure-port": port,
      "endpoint-reconciler-type": "none",
      "service-cluster-ip-range": real?.serviceCidr ?? "127.43.0.0/16",
      "egress-selector-config-file": this.file("egress.json", JSON.stringify(egressThrough(real?.tunnel))),
      "kubelet-client-certificate": this.file("admin.crt", cert),
      "kubelet-client-key": this.file("admin.key", key),
      "kubelet-preferred-address-types": "InternalIP",
      "tls-cert-file": path.join(this.options.dir, "serving.crt"),
      "tls-private-key-file": this.file("serving.key", this.servingKey),
      "client-ca-file": this.file("client-ca.crt", authorities.client.cert),
      "requestheader-client-ca-file": this.file("request-header-ca.crt", authorities.requestHeader.cert),
      "requestheader-allowed-names": "system:auth-proxy",
      "requestheader-username-headers": "X-Remote-User",
      "service-account-key-file": serviceKey,
      "service-account-signing-key-file": serviceKey,
      "service-account-issuer": `https://kubernetes.default.svc.${clusterDomain}`,
      "authorization-mode": "Node,RBAC",
      ...flags,
      ...(authentication && { "authentication-config": this.file("authentication.yaml", authentication) }),
      "allow-privileged": true,
      "enable-priority-and-fairness": false,
      profiling: false,
      // Five minutes on a real cluster.
      "default-not-ready-toleration-seconds": 10,
      "default-unreachable-toleration-seconds": 10,
    });
    this.apiServer = { process, settings, etcdPort, admin };
  }

  private startControllers(credentials: Credentials): void {
    const { authorities, podCidr } = this.options;
    const common = {
      kubeconfig: this.file("controllers.yaml", kubeconfig([{ name: "local", credentials }])),
      "secure-port": 0,
      "leader-elect": false,
      // This etcd is too old to stream lists.
      "feature-gates": "WatchListClient=false",
      "kube-api-qps": 500,
      "kube-api-burst": 1000,
    };
    this.run("kube-scheduler", common);
    this.run("kube-controller-manager", {
      ...common,
      controllers: ["*", ...idleControllers.map((name) => `-${name}`)].join(","),
      "root-ca-file": this.file("server-ca.crt", authorities.server.cert),
      "service-account-private-key-file": path.join(this.options.dir, "service.key"),
      "flex-volume-plugin-dir": path.join(this.options.dir, "flex"),
      "allocate-node-cidrs": true,
      "cluster-cidr": podCidr,
      // The simulated kubelets report their own death, so a busy machine never causes a false one.
      "node-monitor-grace-period": "1h",
      "node-monitor-period": "2s",
      "node-eviction-rate": 10,
      "pvclaimbinder-sync-period": "3s",
    });
  }

  private async ready(credentials: Credentials): Promise<void> {
    const api = new ApiConnection(credentials);
    const deadline = Date.now() + startTimeoutMs;
    try {
      while ((await api.request("GET", "/readyz").catch(() => undefined)) !== "ok") {
        if (this.stopped) throw new Error("the control plane was stopped");
        if (this.failure) throw new Error(this.failure);
        if (Date.now() > deadline) throw new Error(`the API server did not get ready; see ${this.options.dir}`);
        await sleep(100);
      }
    } finally {
      api.close();
    }
  }

  private run(name: string, flags: Flags): RunningProcess {
    if (this.stopped) throw new Error("the control plane was stopped");
    const { binDir, dir, onExit } = this.options;
    const logFile = path.join(dir, `${name}.log`);
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${String(value)}`);
    // Without the caller's environment, no proxy or ETCD_* variable redirects them.
    const child = startProcess(path.join(binDir, name), args, { env: { GOGC: "400" }, cwd: dir, logFile });
    this.processes.push(child);
    void child.exited.then((code) => {
      if (!this.processes.includes(child)) return;
      const lastWords = readFileSync(logFile, "utf8").trim().split("\n").slice(-3).join("\n");
      this.failure = `${name} exited with code ${code}; ${logFile} ends:\n${lastWords}`;
      if (this.isUp) onExit(this.failure);
    });
    return child;
  }

  private file(name: string, content: string): string {
    const file = path.join(this.options.dir, name);
    replaceFile(file, content);
    return file;
  }
}

/** Sends calls to nodes, pods and webhooks to a socket, by default one that does not exist, so that none leaves the machine. */
const egressThrough = (udsName = "no-container-runs-in-the-sandbox") => ({
  apiVersion: "apiserver.k8s.io/v1beta1",
  kind: "EgressSelectorConfiguration",
  egressSelections: ["cluster", "controlplane"].map((name) => ({
    name,
    connection: { proxyProtocol: "HTTPConnect", transport: { uds: { udsName } } },
  })),
});

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}
