import { startSandbox, type Sandbox, type SandboxOptions } from "../../sandbox/sandbox";
import { SandboxError } from "../../sandbox/system/log";
import { FIXTURES } from "../../test/support/fixtures";
import type { Span, StateResource } from "./critical-path";
import { withPeakMemory } from "./memory";

export interface Measured {
  succeeded: boolean;
  seconds: number;
  memoryMib: number;
  /** To Hetzner's API. */
  requests: number;
  /** By URN. */
  spans: Map<string, Span>;
  /** Its errors. */
  messages: string[];
}

interface EngineEvent {
  resourcePreEvent?: { metadata: { urn: string } };
  resOutputsEvent?: { metadata: { urn: string } };
  diagnosticEvent?: { severity: string; message: string };
}

interface SubjectOptions extends SandboxOptions {
  /** Whether the engine rewrites the state file before and after each step, as it does by default. */
  checkpoints?: boolean;
}

/** A stack in a sandbox of its own. Pulumi runs as it would for a user: from source, and saving its state as it goes. */
export class Subject {
  private constructor(
    readonly sandbox: Sandbox,
    private readonly checkpoints: boolean,
  ) {}

  static async with<T>(options: SubjectOptions, work: (subject: Subject) => Promise<T>): Promise<T> {
    const sandbox = await startSandbox({ settings: options.project ?? FIXTURES, log: () => undefined, ...options });
    return work(new Subject(sandbox, options.checkpoints ?? true)).finally(() => sandbox.stop());
  }

  attemptUp(...flags: string[]): Promise<Measured> {
    return this.measure(["up", "--yes", "--skip-preview", ...flags]);
  }

  async up(...flags: string[]): Promise<Measured> {
    return required(await this.attemptUp(...flags), "up");
  }

  async unchangedPreview(): Promise<Measured> {
    return required(await this.measure(["preview", "--expect-no-changes"]), "preview --expect-no-changes");
  }

  async resources(): Promise<StateResource[]> {
    const stdout = await this.run("pulumi", "stack", "export");
    return (JSON.parse(stdout) as { deployment: { resources?: StateResource[] } }).deployment.resources ?? [];
  }

  /** Runs a command that must succeed, and returns what it printed. */
  async run(command: string, ...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.sandbox.run(command, args);
    if (code !== 0) throw new SandboxError(`${command} ${args.join(" ")} failed:\n${stderr}`);
    return stdout;
  }

  private async measure(args: string[]): Promise<Measured> {
    const { requests } = this.sandbox.hetzner;
    const [began, before] = [performance.now(), requests.length];
    const clock = () => (performance.now() - began) / 1000;
    const spans = new Map<string, Span>();
    const messages: string[] = [];

    // An event's own timestamp is in whole seconds, so each is timed as it arrives.
    let rest = "";
    const onOutput = (text: string) => {
      const lines = (rest + text).split("\n");
      rest = lines.pop() ?? "";
      for (const event of lines.map(parseEvent)) {
        const { urn } = (event.resourcePreEvent ?? event.resOutputsEvent)?.metadata ?? {};
        if (urn) spans.set(urn, { start: spans.get(urn)?.start ?? clock(), end: clock() });
        const { severity = "", message = "" } = event.diagnosticEvent ?? {};
        if (["error", "info#err"].includes(severity)) messages.push(message.trim());
      }
    };
    const env = { PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true", PULUMI_SKIP_CHECKPOINTS: String(!this.checkpoints) };
    const run = this.sandbox.run("pulumi", [...args, "--json", "--non-interactive", "--color", "never"], {
      env,
      onOutput,
    });
    const [{ code, stderr }, memoryMib] = await withPeakMemory(run);
    if (stderr.trim()) messages.push(stderr.trim());
    return { succeeded: code === 0, seconds: clock(), memoryMib, requests: requests.length - before, spans, messages };
  }
}

function parseEvent(line: string): EngineEvent {
  try {
    return JSON.parse(line) as EngineEvent;
  } catch {
    return {};
  }
}

function required(measured: Measured, command: string): Measured {
  if (measured.succeeded) return measured;
  throw new SandboxError(`pulumi ${command} failed:\n${measured.messages.join("\n")}`);
}
