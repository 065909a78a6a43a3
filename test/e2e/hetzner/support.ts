import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { startHetzner, type Hetzner } from "../../../sandbox/hetzner";
import { UNKNOWN, type Props } from "../../../sandbox/plugins/protocol/serve";
import { Driver, type Recorded } from "../../sandbox/hcloud/driver";
import { Api, publicKey } from "../../sandbox/hetzner/api";
import type { Exchange } from "./openapi";
import { samples, type TracedRequest } from "./reference";

const REFERENCE = /<(\w+)\.(\w+)( as number)?>/;

/** The second copies that the traces refer to. */
const COPIES: Partial<Record<string, Props>> = {
  net2: { name: "second" },
  fw2: { name: "second" },
  pg2: { name: "second" },
  key2: { name: "second", publicKey: publicKey(2) },
};

export function sampleOf(name: string) {
  const sample = samples.get(name.replace(/2$/, ""));
  if (!sample) throw new Error(`no sample ${name}`);
  return { ...sample, programInputs: { ...sample.programInputs, ...COPIES[name] } };
}

/** Replaces the traces' placeholders, and each reference with what `outputOf` gives. */
export function resolve(value: Props, outputOf: (name: string, output: string) => unknown): Props {
  return JSON.parse(JSON.stringify(value), (_key, item: unknown) => {
    if (typeof item === "object" && item !== null && "secret" in item) return item.secret;
    if (typeof item !== "string") return item;
    if (item === "<omitted>") return undefined;
    const length = /^<(\d+) characters>$/.exec(item)?.[1];
    if (length) return "a".repeat(Number(length));
    const [, name, output = "", asNumber] = REFERENCE.exec(item) ?? [];
    if (!name) return item;
    const found = outputOf(name, output);
    return asNumber && found !== UNKNOWN ? Number(found) : found;
  }) as Props;
}

/** The stand-in and a simulator, with a recording of all that passes between them. */
export class Fixture {
  readonly made = new Map<string, Recorded>();
  readonly driver: Driver;
  private taken = 0;

  private constructor(
    readonly hetzner: Hetzner,
    readonly exchanges: Exchange[],
    private readonly recorder: Server,
  ) {
    const endpoint = `http://127.0.0.1:${(recorder.address() as AddressInfo).port}`;
    this.driver = new Driver({ endpoint, token: hetzner.token });
    // Timers fire in order, so every action has ended by its first poll, as in the traces.
    this.driver.onSleep = () => setTimeout(4);
  }

  static async start(): Promise<Fixture> {
    const hetzner = await startHetzner({ delays: { default: 1 } });
    hetzner.addZone("example.com");
    const exchanges: Exchange[] = [];
    const parsed = (json: string): unknown => (json ? JSON.parse(json) : undefined);
    const recorder = createServer((request, response) => {
      const { method = "", url: path = "", headers } = request;
      void text(request).then(async (body) => {
        const authorization = headers.authorization ?? "";
        const answer = await fetch(hetzner.endpoint + path, { method, headers: { authorization }, body: body || null });
        const reply = await answer.text();
        exchanges.push({ method, path, body: parsed(body), status: answer.status, reply: parsed(reply) });
        response.writeHead(answer.status, reply ? { "Content-Type": "application/json" } : {}).end(reply);
      });
    });
    await once(recorder.listen(0, "127.0.0.1"), "listening");
    return new Fixture(hetzner, exchanges, recorder);
  }

  async stop(): Promise<void> {
    this.recorder.close().closeAllConnections();
    await this.hetzner.stop();
  }

  /** The requests since this was last called. */
  takeRequests(): TracedRequest[] {
    const recent = this.exchanges.slice(this.taken);
    this.taken = this.exchanges.length;
    return recent.map(({ method, path, body, status, reply }) => ({
      method,
      path,
      body,
      reply: status < 400 ? undefined : `${status} ${(reply as { error: { code: string } }).error.code}`,
    }));
  }

  /** Attaches or detaches the sample volume, which the traces did with a `VolumeAttachment`. */
  async volumeAction(action: "attach" | "detach"): Promise<void> {
    const [volume, server] = [await this.make("vol"), await this.make("srv")];
    await new Api(this.hetzner).must("POST", `/volumes/${volume.id}/actions/${action}`, { server: Number(server.id) });
    // Timers fire in order, so the action has ended after this.
    await setTimeout(4);
  }

  /** Makes what these inputs refer to, and resolves them. */
  async inputs(traced: Props): Promise<Props> {
    for (const [, name = ""] of JSON.stringify(traced).matchAll(new RegExp(REFERENCE, "g"))) {
      if (name !== "lbnew") await this.make(name);
    }
    return resolve(traced, (name, output) => this.made.get(name)?.outputs[output] ?? UNKNOWN);
  }

  /** Makes a sample and all that it needs, unless it is there. */
  async make(name: string, overrides: Props = {}): Promise<Recorded> {
    const existing = this.made.get(name);
    if (existing) return existing;
    const { type, dependsOn = [], programInputs } = sampleOf(name);
    for (const dependency of dependsOn) await this.make(dependency);
    const made = await this.driver.create(type, await this.inputs({ ...programInputs, ...overrides }));
    if (made.initError) throw new Error(made.initError);
    this.made.set(name, made);
    if (name === "net2") {
      await this.driver.create("NetworkSubnet", { ...sampleOf("subnet").programInputs, networkId: made.id });
    }
    return made;
  }
}
