/** The declared Traefik container with its declared files, of which only addresses and paths are changed. */
import { once } from "node:events";
import * as http from "node:http";
import path from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import * as tls from "node:tls";
import type { Declared } from "../../../../cli/render/declare";
import { issue, newAuthority, type KeyPair } from "../../../../sandbox/cluster/model/pki";
import { declaredBy, ofKind, planOf, type Settings } from "../../../support/stack";
import { startBackend, type Backend } from "./backend";
import { BALANCER, dial, type Caller } from "./balancer";
import { Container, Image, type Running } from "./container";
import { containerOf, declaredObject, podOf } from "./kubelet";
import { freePort, install } from "./servers";
import { filesOf, project, type Files } from "./volume";

export const DOMAIN = "claw.example.com";
export const CLIENT = "198.51.100.7";

export interface Request extends Caller {
  /** @default https */
  entry?: "http" | "https" | "health" | "metrics";
  /** The name that the client asks for, in TLS and in HTTP. @default the site's */
  host?: string;
  headers?: Record<string, string>;
  body?: Iterable<Buffer> | AsyncIterable<Buffer>;
}

export interface Reply {
  status: number | undefined;
  headers: http.IncomingHttpHeaders;
  body: string;
}

export interface EdgeOptions {
  /** Gives the app another certificate than the declared one. */
  appCertificate?: (authority: KeyPair, names: string[]) => Promise<KeyPair>;
  /** Changes a config file, to show what a setting does. */
  edit?: (file: string) => string;
  /** The ports on loopback of the Traefik that serves Ingress objects. */
  ingress?: Record<"websecure" | "acme", number>;
}

export const serverCertificate = (authority: KeyPair, names: string[], subject = "server"): Promise<KeyPair> =>
  issue(authority, { subject: `CN=${subject}`, usage: "serverAuth", names });

export const tlsSecret = ({ cert, key }: KeyPair): Files => ({ "tls.crt": cert, "tls.key": key });

export class Edge {
  private readonly objects: Record<string, Files> = {};
  private running?: Running;

  private constructor(
    private readonly declared: Declared[],
    private readonly image: Image,
    private readonly ports: Record<string, number>,
    readonly authority: KeyPair,
    readonly app: Backend,
    readonly solver: Backend,
  ) {}

  static async start(settings: Settings = {}, options: EdgeOptions = {}): Promise<Edge> {
    const { appCertificate = serverCertificate, edit = (same: string) => same } = options;
    const declared = await declaredBy(settings);
    const authority = await newAuthority("web CA");
    const appNames = ofKind(declared, "CertRequest").find(({ name }) => name === "clawmanager-tls")?.inputs.dnsNames;
    const edge = new Edge(
      declared,
      new Image(["traefik"], await install("traefik")),
      { http: await freePort(), https: await freePort(), health: await freePort(), metrics: await freePort() },
      authority,
      await startBackend(await appCertificate(authority, appNames as string[])),
      await startBackend(),
    );
    const files = Object.entries(declaredObject(declared, ["ConfigMap"], "traefik").data as Files);
    const balancer = planOf(settings).fleet.network.webAddress;
    edge.objects.traefik = Object.fromEntries(
      files.map(([name, file]) => [name, edit(edge.relocate(file, balancer, options))]),
    );
    await edge.renewOwnCertificate("first");
    edge.running = edge.container().start();
    return edge;
  }

  static async serve(settings?: Settings, options?: EdgeOptions): Promise<Edge> {
    const edge = await Edge.start(settings, options);
    await edge.until("it was ready", () => edge.passes("readiness"));
    return edge;
  }

  private relocate(file: string, balancer: string, { ingress }: EdgeOptions): string {
    const listeners = containerOf(this.declared, "traefik").ports ?? [];
    const changes = [
      ...listeners.map(({ name = "", containerPort }) => [
        `address: :${containerPort}\n`,
        `address: 127.0.0.1:${this.portOf(name)}\n`,
      ]),
      [`${balancer}/32`, `${BALANCER}/32`],
      ["/etc/edge/", `${this.image.root}/etc/edge/`],
      ["https://clawmanager-frontend.clawmanager-system.svc.cluster.local\n", `${this.app.url}\n`],
      ["http://acme-solver.clawfleet-edge.svc.cluster.local:8089\n", `${this.solver.url}\n`],
      ["ingress.clawfleet-ingress.svc.cluster.local:8443\n", `127.0.0.1:${ingress?.websecure ?? 0}\n`],
      ["ingress.clawfleet-ingress.svc.cluster.local:8000\n", `127.0.0.1:${ingress?.acme ?? 0}\n`],
    ];
    const moved = changes.reduce((result, [from = "", to = ""]) => result.replaceAll(from, to), file);
    const elsewhere = /\b(address: (?!127\.)|url: (?!https?:\/\/127\.)).*/.exec(moved);
    if (elsewhere) throw new Error(`Not on loopback: ${elsewhere[0]}`);
    return moved;
  }

  private container(): Container {
    return new Container(containerOf(this.declared, "traefik"), this.image, {
      entryPoint: "traefik",
      args: (own) => own.map((arg) => arg.replace("=/", `=${this.image.root}/`)),
    });
  }

  private portOf = (entry: string): number => this.ports[entry] ?? 0;

  private get process(): Running {
    if (!this.running) throw new Error("Traefik has not been started");
    return this.running;
  }

  log = (): string => this.process.log();
  until: Running["until"] = (what, condition) => this.process.until(what, condition);
  signal: Running["end"] = (signal) => this.process.end(signal);

  passes(kind: "readiness" | "liveness"): Promise<boolean> {
    const container = this.container();
    return container.passes(kind, this.portOf(String(container.declared[`${kind}Probe`]?.httpGet?.port)));
  }

  /** Creates or changes a Secret in the edge's namespace, and brings the pod's volumes up to date. */
  setSecret(name: string, data: Files): void {
    this.objects[name] = data;
    const { volumeMounts = [] } = containerOf(this.declared, "traefik");
    for (const volume of podOf(this.declared, "traefik").volumes ?? []) {
      const mount = volumeMounts.find((one) => one.name === volume.name);
      if (mount) project(path.join(this.image.root, mount.mountPath), filesOf(volume, this.objects));
    }
  }

  async renewOwnCertificate(subject: string): Promise<void> {
    const pair = await serverCertificate(this.authority, [DOMAIN, "127.0.0.1"], subject);
    const values: Files = { ...tlsSecret(pair), "ca.crt": this.authority.cert };
    const keys = Object.keys(declaredObject(this.declared, ["Secret"], "edge-tls").stringData as Files);
    this.setSecret("edge-tls", Object.fromEntries(keys.map((key) => [key, values[key] ?? ""])));
  }

  /** The secret in which cert-manager would put Let's Encrypt's certificate. */
  get acmeSecret(): string {
    return (declaredObject(this.declared, ["Certificate"], "lets-encrypt").spec as { secretName: string }).secretName;
  }

  async connect(caller: Caller = { client: CLIENT }, options: tls.ConnectionOptions = {}): Promise<tls.TLSSocket> {
    const socket = await dial(this.portOf("https"), caller);
    const secure = tls.connect({ socket, servername: DOMAIN, ca: this.authority.cert, ...options });
    await once(secure, "secureConnect");
    return secure;
  }

  /** Sends the target byte for byte, on a connection of its own. */
  async send(target: string, given: Request = {}): Promise<Reply> {
    const { entry = "https", host = DOMAIN, headers, body = [], ...caller } = { client: CLIENT, ...given };
    const socket =
      entry === "https" ? await this.connect(caller, { servername: host }) : await dial(this.portOf(entry), caller);
    const request = http.request({
      method: entry === "https" ? "POST" : "GET",
      path: target,
      headers: { host, ...headers },
      createConnection: () => socket,
    });
    try {
      Readable.from(body).pipe(request);
      const [response] = (await once(request, "response")) as [http.IncomingMessage];
      return { status: response.statusCode, headers: response.headers, body: await text(response) };
    } finally {
      request.on("error", () => undefined).destroy();
    }
  }

  status = async (target: string, request?: Request) => (await this.send(target, request)).status;

  async stop(): Promise<void> {
    await this.signal("SIGKILL");
    this.app.close();
    this.solver.close();
  }
}
