import type { Hetzner } from "../../../sandbox/hetzner";
import { hcloudProvider } from "../../../sandbox/plugins/hcloud/provider";
import { PartialError, type Props, type Provider } from "../../../sandbox/plugins/protocol/serve";

/** A resource as the engine records it. */
export interface Recorded {
  type: string;
  id: string;
  inputs: Props;
  outputs: Props;
  /** Why its last create or update stopped halfway. */
  initError?: string;
}

/** As over gRPC, where nothing is undefined. */
const wire = <T>(value: T) => JSON.parse(JSON.stringify(value)) as T;

const target = (type: string) => ({ urn: "", name: "demo", type: `hcloud:index/${type}:${type}` });

export async function failureOf(work: () => unknown): Promise<string> {
  try {
    await work();
  } catch (error) {
    return (error as Error).message;
  }
  return "no failure";
}

/** Calls the stand-in as the engine does. Its sleeps are noted instead of slept. */
export class Driver {
  readonly sleeps: number[] = [];
  readonly provider: Provider;
  onSleep: () => Promise<unknown> = () => Promise.resolve();

  constructor({ endpoint, token }: Pick<Hetzner, "endpoint" | "token">, config: Props = {}) {
    this.provider = hcloudProvider({ HCLOUD_ENDPOINT: endpoint, HCLOUD_TOKEN: token }, (milliseconds) => {
      this.sleeps.push(milliseconds);
      return this.onSleep();
    });
    void this.provider.configure?.(config);
  }

  async check(type: string, news: Props, olds: Props = {}): Promise<Props> {
    const { inputs, failures = [] } = await this.provider.check({ ...target(type), olds, news: wire(news) });
    if (failures.length > 0) throw new Error(failures.map(({ reason }) => reason).join("\n"));
    return wire(inputs);
  }

  async preview(type: string, news: Props): Promise<Props> {
    const inputs = await this.check(type, news);
    return wire((await this.provider.create({ ...target(type), inputs, preview: true })).outputs);
  }

  async create(type: string, news: Props): Promise<Recorded> {
    const inputs = await this.check(type, news);
    return this.record(type, inputs, async () => this.provider.create({ ...target(type), inputs, preview: false }));
  }

  async diff(old: Recorded, news: Props) {
    return this.provider.diff({ ...(await this.change(old, news)), ignoreChanges: [] });
  }

  async update(old: Recorded, news: Props, preview = false): Promise<Recorded> {
    const change = await this.change(old, news);
    const update = async () => ({ id: old.id, outputs: await this.provider.update({ ...change, preview }) });
    return this.record(old.type, change.news, update);
  }

  async refresh(old: Recorded): Promise<Recorded | undefined> {
    const found = await this.provider.read({ ...target(old.type), id: old.id, state: old.outputs, inputs: old.inputs });
    return found && { ...old, outputs: wire(found.outputs) };
  }

  async delete({ type, id, outputs }: Recorded): Promise<void> {
    await this.provider.delete({ ...target(type), id, state: outputs });
  }

  private async change({ type, id, inputs, outputs }: Recorded, news: Props) {
    return { ...target(type), id, olds: outputs, oldInputs: inputs, news: await this.check(type, news, inputs) };
  }

  private async record(type: string, inputs: Props, step: () => Promise<{ id: string; outputs: Props }>) {
    try {
      return { type, inputs, ...wire(await step()) };
    } catch (error) {
      if (!(error instanceof PartialError)) throw error;
      return { type, inputs, id: error.id, outputs: wire(error.outputs), initError: error.message };
    }
  }
}
