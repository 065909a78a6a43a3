import type { Delays } from "./controls";
import { ApiError } from "./errors";
import type { Action } from "./types";

export interface Subject {
  type: string;
  id: number;
}

export interface Steps {
  /** Runs at once, unless the action is going to fail. */
  start?: () => void;
  /** Runs when the action succeeds. */
  finish?: () => void;
}

/** Hetzner's asynchronous actions, and the locks that they hold while they run. */
export class Actions {
  /** A handler sets this to an error code to make the current request's actions fail. */
  failWith?: string;
  readonly all = new Map<number, Action>();
  private readonly running = new Map<Action, NodeJS.Timeout>();

  constructor(
    private readonly delays: Delays,
    private readonly onChange: () => void,
  ) {}

  /** Refuses a change to something on which an action is running. */
  refuseIfBusy({ type, id }: Subject): void {
    for (const { resources } of this.running.keys()) {
      if (!resources.some((held) => held.type === type && held.id === id)) continue;
      throw new ApiError(type === "network" ? "conflict" : "locked", `another action is running on ${type} ${id}`);
    }
  }

  /** Starts an action that lasts for its own delay, and at least as long as that of the command `notBefore`. */
  run(command: string, subject: Subject, steps: Steps = {}, notBefore = command): Action {
    const code = this.failWith;
    const action: Action = {
      id: this.all.size + 1,
      command,
      status: "running",
      progress: 0,
      started: new Date().toISOString(),
      finished: null,
      resources: [subject],
      error: null,
    };
    this.all.set(action.id, action);

    const end = () => {
      this.running.delete(action);
      action.status = code ? "error" : "success";
      action.error = code ? { code, message: `${command} failed` } : null;
      action.progress = 100;
      action.finished = new Date().toISOString();
      if (!code) steps.finish?.();
      this.onChange();
    };
    if (!code) steps.start?.();
    const delay = Math.max(...[command, notBefore].map((name) => this.delays[name] ?? this.delays.default ?? 0));
    if (delay > 0) this.running.set(action, setTimeout(end, delay));
    else end();
    return action;
  }

  stop(): void {
    for (const timer of this.running.values()) clearTimeout(timer);
  }
}
