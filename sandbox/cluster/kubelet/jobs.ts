import { messageOf } from "../../system/log";
import type { PodObject } from "../kube/kinds";
import type { Host } from "../model/context";
import type { Outcome } from "./pod-status";

export interface JobResult {
  succeeded: boolean;
  /** Becomes the termination message. */
  message?: string;
}

/** Simulates one program, and returns undefined for a pod that runs another. A rejection fails the pod. */
export type Program = (pod: PodObject, host: Host) => Promise<JobResult> | undefined;

export const succeeded = (): JobResult => ({ succeeded: true });

/** The command lines of a pod's containers, as one text. */
export const commandOf = ({ spec }: PodObject) =>
  (spec?.containers ?? []).flatMap(({ command = [], args = [] }) => [...command, ...args]).join(" ");

/** Runs each Job's pod once, by the first program that takes it. */
export class Jobs {
  /** By pod uid. */
  private readonly outcomes = new Map<string, Outcome>();

  constructor(
    private readonly programs: Program[],
    private readonly onEnd: () => void,
  ) {}

  /** The state of a pod whose containers have started; undefined if none of the programs is the pod's. */
  outcomeOf(pod: PodObject, host: Host): Outcome | undefined {
    const { uid } = pod.metadata;
    for (const program of this.programs) {
      if (this.outcomes.has(uid)) break;
      const run = program(pod, host);
      if (!run) continue;
      this.outcomes.set(uid, { phase: "Running" });
      void run
        .catch((error: unknown) => ({ succeeded: false, message: messageOf(error) }))
        .then(({ succeeded: ok, message = "" }) => {
          this.outcomes.set(uid, { phase: ok ? "Succeeded" : "Failed", message });
          this.onEnd();
        });
    }
    return this.outcomes.get(uid);
  }
}
