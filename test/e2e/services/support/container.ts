/** Runs a declared container as a local process. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { V1Container } from "@kubernetes/client-node";
import { capture, startProcess, type Output } from "../../../../sandbox/system/process";
import { signalProcess } from "../../../../sandbox/system/watchdog";
import { environmentOf, expand, type Variables } from "./kubelet";
import { scratchDirectory, until } from "./servers";

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export function which(program: string, first?: string): string {
  const directories = [...(first ? [first] : []), ...(process.env.PATH ?? "").split(path.delimiter)];
  const found = directories.map((directory) => path.join(directory, program)).find(existsSync);
  if (!found) throw new Error(`${program} is not installed`);
  return found;
}

/** Stands for an image: the only programs that a container finds, each of which records how it was called. */
export class Image {
  readonly root = scratchDirectory();
  readonly bin = path.join(this.root, "bin");
  private readonly record = path.join(this.root, "command-lines");

  /** @param packages where to look before PATH */
  constructor(programs: string[], packages?: string) {
    mkdirSync(this.bin);
    writeFileSync(this.record, "");
    for (const program of programs) this.add(program, `exec ${quote(which(program, packages))} "$@"`);
    // Scripts sleep only between attempts.
    this.add("sleep", `exec ${quote(which("sleep"))} 0.1`);
  }

  add(program: string, shellCode: string): void {
    const text = `#!/bin/sh\nprintf '%s\\n' "${program} $*" >>${quote(this.record)}\n${shellCode}\n`;
    writeFileSync(path.join(this.bin, program), text, { mode: 0o755 });
  }

  commandLines(): string {
    return readFileSync(this.record, "utf8");
  }
}

export interface Placement {
  /** The keys of the pod's Secret. Others get a value made from their name. */
  secrets?: Variables;
  /** Added last, to move paths and addresses to this machine. */
  env?: Variables;
  /** Likewise, given the declared arguments. */
  args?: (declared: string[]) => string[];
  /** The image's own, for a container with no command. */
  entryPoint?: string;
  cwd?: string;
}

export interface Running {
  exited: Promise<number>;
  log(): string;
  /** As `until`, but also fails if the container ends first, and shows its log. */
  until(what: string, condition: () => boolean | Promise<boolean>): Promise<void>;
  /** Signals all its processes, and gives the exit code. */
  end(signal: NodeJS.Signals): Promise<number>;
}

let started = 0;

export class Container {
  readonly env: Variables;
  private readonly command: string;
  private readonly args: string[];

  constructor(
    readonly declared: V1Container,
    private readonly image: Image,
    private readonly placement: Placement = {},
  ) {
    const { secrets = {}, env, args = (same: string[]) => same, entryPoint = "" } = placement;
    const own = environmentOf(declared, (key) => secrets[key] ?? `generated-${key}`);
    const expanded = (words: string[]) => words.map((word) => expand(word, own));
    const [command = "", ...rest] = expanded(declared.command ?? [entryPoint]);
    this.command = command;
    this.args = [...rest, ...args(expanded(declared.args ?? []))];
    this.env = { ...own, PATH: image.bin, HOME: image.root, TMPDIR: image.root, ...env };
  }

  private get options() {
    return { env: this.env, cwd: this.placement.cwd ?? this.image.root };
  }

  run(signal?: AbortSignal): Promise<Output> {
    return capture(this.command, this.args, { ...this.options, signal });
  }

  start(): Running {
    const logFile = path.join(this.image.root, `${++started}.log`);
    const child = startProcess(this.command, this.args, { ...this.options, logFile });
    const log = () => readFileSync(logFile, "utf8");
    let code: number | undefined;
    void child.exited.then((result) => (code = result));
    return {
      exited: child.exited,
      log,
      until: (what, condition) =>
        until(what, () => {
          if (code !== undefined) throw new Error(`Ended with ${code} before ${what}`);
          return condition();
        }).catch((cause: unknown) => {
          throw new Error(`${this.declared.name}: ${String(cause)}\n${log()}`, { cause });
        }),
      async end(signal) {
        if (code === undefined && child.pid !== undefined) signalProcess(-child.pid, signal);
        const result = await child.exited;
        await child.stop();
        return result;
      },
    };
  }

  /** @param port where the port that an HTTP probe names is here */
  async passes(kind: "startup" | "readiness" | "liveness", port?: number): Promise<boolean> {
    const probe = this.declared[`${kind}Probe`];
    if (probe?.httpGet && port) {
      const reply = await fetch(`http://127.0.0.1:${port}${probe.httpGet.path ?? "/"}`).catch(() => undefined);
      await reply?.arrayBuffer();
      return reply?.ok ?? false;
    }
    const [command, ...args] = probe?.exec?.command ?? [];
    if (!command) throw new Error(`Cannot run the ${kind} probe of ${this.declared.name}`);
    return (await capture(command, args, this.options)).code === 0;
  }

  /** Starts it, and waits as a Service would. */
  async serve(port?: number): Promise<Running> {
    const running = this.start();
    try {
      await running.until("it was ready", () => this.passes("readiness", port));
    } catch (error) {
      await running.end("SIGKILL");
      throw error;
    }
    return running;
  }
}
