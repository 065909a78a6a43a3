import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { parse } from "yaml";
import { startClusters, type Clusters } from "../../../sandbox/cluster";
import { ApiConnection, pathOf } from "../../../sandbox/cluster/kube/http";
import { Node, type Kind, type Stored } from "../../../sandbox/cluster/kube/kinds";
import type { Manifest } from "../../../sandbox/cluster/kube/kube";
import { isReady } from "../../../sandbox/cluster/kube/objects";
import { startHetzner, type Action, type Hetzner, type Server } from "../../../sandbox/hetzner";
import { capture } from "../../../sandbox/system/process";
import { controlPlaneTools } from "../../../sandbox/tools";
import { cloudConfig, joinAddress, newTrust, nodeFiles, nodesCidr, type NodeOptions, type Trust } from "./user-data";

/** Retries until the assertions in `check` hold. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 60_000): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}

interface Kubeconfig {
  clusters: { cluster: Record<string, string> }[];
  users: { user: Record<string, string> }[];
}

/** A simulated project with a network and an API balancer, driven through Hetzner's API with no Pulumi. */
export class Fixture {
  network = 0;
  balancer = 0;
  private api?: { config: string; connection: ApiConnection };

  private constructor(
    readonly hetzner: Hetzner,
    readonly clusters: Clusters,
    readonly trust: Trust,
    readonly dir: string,
    private readonly binDir: string,
  ) {}

  static async start(s3Endpoint?: string): Promise<Fixture> {
    const [hetzner, binDir] = [
      await startHetzner({ quotas: { servers: 200, primaryIps: 400 } }),
      await controlPlaneTools(),
    ];
    const dir = mkdtempSync(path.join(tmpdir(), "clawfleet-cluster-"));
    const fixture = new Fixture(
      hetzner,
      await startClusters({ hetzner, binDir, dir, s3Endpoint }),
      await newTrust(),
      dir,
      binDir,
    );

    const subnets = ["10.0.0.0/24", nodesCidr].map((ip_range) => ({
      type: "cloud",
      network_zone: "eu-central",
      ip_range,
    }));
    fixture.network = await fixture.make("network", { name: "net", ip_range: "10.0.0.0/16", subnets });
    fixture.balancer = await fixture.make("load_balancer", {
      name: "api",
      load_balancer_type: "lb11",
      location: "fsn1",
    });
    await fixture.balancerAction("attach_to_network", { network: fixture.network, ip: joinAddress });
    await fixture.addService(6443, 6443);
    const label_selector = { selector: "role!=gateway" };
    await fixture.balancerAction("add_target", { type: "label_selector", label_selector, use_private_ip: true });
    return fixture;
  }

  async stop(): Promise<void> {
    this.api?.connection.close();
    await this.clusters.stop();
    await this.hetzner.stop();
    rmSync(this.dir, { recursive: true, force: true });
  }

  /** Calls Hetzner's API and waits for the actions that it starts. */
  async call(method: string, url: string, body?: object): Promise<Record<string, unknown>> {
    const headers = { authorization: `Bearer ${this.hetzner.token}`, "content-type": "application/json" };
    const response = await fetch(this.hetzner.endpoint + url, { method, headers, body: JSON.stringify(body) });
    const reply = (await response.json()) as { action?: Action; actions?: Action[]; next_actions?: Action[] };
    expect(response.ok, JSON.stringify(reply)).to.equal(true);
    for (const action of [reply.action ?? [], reply.actions ?? [], reply.next_actions ?? []].flat()) {
      if (action.status !== "running") continue;
      await sleep(10);
      await this.call("GET", `/actions/${action.id}`);
    }
    return reply;
  }

  async make(noun: string, body: object): Promise<number> {
    return ((await this.call("POST", `/${noun}s`, body))[noun] as { id: number }).id;
  }

  async balancerAction(action: string, body?: object): Promise<void> {
    await this.call("POST", `/load_balancers/${this.balancer}/actions/${action}`, body);
  }

  async addService(listen_port: number, port: number): Promise<void> {
    const health_check = { protocol: "tcp", port, interval: 5, timeout: 3, retries: 2 };
    const service = { protocol: "tcp", listen_port, destination_port: port, proxyprotocol: false, health_check };
    await this.balancerAction("add_service", service);
  }

  server(name: string): Server {
    const server = [...this.hetzner.project.servers.values()].find((candidate) => candidate.name === name);
    if (!server) throw new Error(`there is no server ${name}`);
    return server;
  }

  async serverAction(name: string, action: string, body?: object): Promise<void> {
    await this.call("POST", `/servers/${this.server(name).id}/actions/${action}`, body);
  }

  async addServer(name: string, user_data: string, role: string): Promise<void> {
    const body = { name, user_data, labels: { role }, server_type: "cpx22", image: "ubuntu-24.04", location: "fsn1" };
    await this.make("server", body);
    await this.serverAction(name, "attach_to_network", { network: this.network, ip_range: nodesCidr });
  }

  async addNode(name: string, options: NodeOptions): Promise<void> {
    await this.addServer(name, cloudConfig(nodeFiles(name, this.trust, options)), options.role);
  }

  async deleteServer(name: string): Promise<void> {
    await this.call("DELETE", `/servers/${this.server(name).id}`);
  }

  async nodesAreReady(...names: string[]): Promise<void> {
    for (const name of names) {
      await eventually(async () => {
        const node = await this.get(Node, name).catch(() => undefined);
        expect(isReady(node), this.clusters.console(name)).to.equal(true);
      });
    }
  }

  incidentKinds(): string[] {
    return this.clusters.incidents.splice(0).map(({ kind }) => kind);
  }

  /** Runs kubectl with the sandbox's kubeconfig, or with the given text as its kubeconfig. */
  kubectl(args: string[], config?: string) {
    const file = config === undefined ? this.clusters.kubeconfigPath : path.join(this.dir, "own-kubeconfig");
    if (config !== undefined) writeFileSync(file, config);
    return capture(path.join(this.binDir, "kubectl"), args, { env: { KUBECONFIG: file, HOME: this.dir } });
  }

  async get<T>(kind: Kind<T>, name: string, namespace = "default"): Promise<Stored<T>> {
    return (await this.request("GET", kind, { name, namespace })) as Stored<T>;
  }

  async list<T>(kind: Kind<T>, namespace = "default"): Promise<Stored<T>[]> {
    return ((await this.request("GET", kind, { namespace })) as { items: Stored<T>[] }).items;
  }

  async create(kind: Kind, manifest: Manifest, query = ""): Promise<void> {
    const body = { apiVersion: kind.apiVersion, kind: kind.kind, ...manifest };
    await this.request("POST", kind, { namespace: manifest.metadata.namespace ?? "default" }, body, query);
  }

  async patch(kind: Kind, name: string, patch: object, namespace = "default", query = ""): Promise<void> {
    await this.request("PATCH", kind, { name, namespace }, patch, query);
  }

  async remove(kind: Kind, name: string, namespace = "default"): Promise<void> {
    await this.request("DELETE", kind, { name, namespace });
  }

  private request(method: string, kind: Kind, where: { name?: string; namespace: string }, body?: object, query = "") {
    const url = pathOf(kind, kind.namespaced ? where : { name: where.name });
    return this.connection().request(method, url + query, body);
  }

  private connection(): ApiConnection {
    const config = readFileSync(this.clusters.kubeconfigPath, "utf8");
    if (this.api?.config === config) return this.api.connection;
    const { clusters, users } = parse(config) as Kubeconfig;
    const fields = { ...clusters.at(-1)?.cluster, ...users.at(-1)?.user };
    const pem = (name: string) => atob(fields[`${name}-data`] ?? "");
    const port = Number(new URL(fields.server ?? "").port);
    const [ca, cert, key] = [pem("certificate-authority"), pem("client-certificate"), pem("client-key")];
    this.api?.connection.close();
    this.api = { config, connection: new ApiConnection({ port, ca, cert, key }) };
    return this.api.connection;
  }
}
