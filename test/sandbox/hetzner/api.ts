import { startHetzner, type Hetzner, type Options } from "../../../sandbox/hetzner";
import type { Reply } from "../../../sandbox/plugins/hcloud/core/client";

export type Answer = Reply & { meta?: { pagination: { next_page: number | null } } } & {
  status: number;
  headers: Headers;
};

/** A public key that is well formed, and differs for each `fill`. */
export function publicKey(fill: number): string {
  const blob = Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), Buffer.alloc(32, fill)]);
  return `ssh-ed25519 ${blob.toString("base64")} demo`;
}

/** A plain HTTP client of one simulator. */
export class Api {
  private names = 0;

  constructor(readonly hetzner: Hetzner) {}

  async send(method: string, path: string, body?: object, token = this.hetzner.token): Promise<Answer> {
    const response = await fetch(this.hetzner.endpoint + path, {
      method,
      headers: { Authorization: `Bearer ${token}` },
      body: body && JSON.stringify(body),
    });
    const reply = JSON.parse((await response.text()) || "{}") as Reply;
    return { ...reply, status: response.status, headers: response.headers };
  }

  /** "ok", or the status and the error code. */
  async outcome(method: string, path: string, body?: object, token?: string): Promise<string> {
    const { status, error } = await this.send(method, path, body, token);
    return error ? `${status} ${error.code}` : "ok";
  }

  async must(method: string, path: string, body?: object): Promise<Answer> {
    const answer = await this.send(method, path, body);
    if (answer.error) throw new Error(`${method} ${path}: ${answer.error.message}`);
    return answer;
  }

  serverBody(extra: object = {}): object {
    return { name: `s${++this.names}`, server_type: "cpx22", image: "ubuntu-24.04", location: "fsn1", ...extra };
  }

  async server(extra: object = {}): Promise<number> {
    return (await this.must("POST", "/servers", this.serverBody(extra))).server.id;
  }

  async network(...ranges: string[]): Promise<number> {
    const subnets = ranges.map((ip_range) => ({ type: "cloud", network_zone: "eu-central", ip_range }));
    const body = { name: `n${++this.names}`, ip_range: "10.0.0.0/16", subnets };
    return (await this.must("POST", "/networks", body)).network.id;
  }

  async balancer(extra: object = {}): Promise<number> {
    const body = { name: `lb${++this.names}`, load_balancer_type: "lb11", location: "fsn1", ...extra };
    return (await this.must("POST", "/load_balancers", body)).load_balancer.id;
  }
}

/** Call in a `describe`; returns a function that starts a simulator, which is stopped after the test. */
export function simulators(): (options?: Options) => Promise<Api> {
  const running: Hetzner[] = [];
  afterEach(() => Promise.all(running.splice(0).map((hetzner) => hetzner.stop())));
  return async (options = {}) => {
    const hetzner = await startHetzner({ delays: { default: 0 }, ...options });
    running.push(hetzner);
    return new Api(hetzner);
  };
}
