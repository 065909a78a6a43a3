/** Runs a command in a pod, as `kubectl exec` would. */
import { PassThrough } from "node:stream";
import type { KubeConfig, V1Status } from "@kubernetes/client-node";
import { z } from "zod";

const LIMIT_SECONDS = 45;

export type Exec = (
  where: Record<"namespace" | "pod" | "container", string>,
  command: string[],
  signal: AbortSignal,
) => Promise<string>;

/** The result is what the command printed. It rejects unless the command is known to have ended with 0. */
export const execIn =
  (config: KubeConfig): Exec =>
  async ({ namespace, pod, container }, command, signal) => {
    const client = await import("@kubernetes/client-node");
    signal.throwIfAborted();
    const printed = { out: "", errors: "" };
    const into = (key: keyof typeof printed) =>
      new PassThrough({ encoding: "utf8" }).on("data", (text: string) => (printed[key] += text));
    let fail: (reason: string) => void = () => undefined;
    let ended: (status: V1Status) => void = () => undefined;
    const result = new Promise<string>((resolve, reject) => {
      fail = (reason) => reject(new Error(`a command in the pod ${namespace}/${pod} failed: ${reason}`));
      // The streams deliver on the next tick.
      ended = ({ status, message = "" }) =>
        setImmediate(() => (status === "Success" ? resolve(printed.out) : fail(printed.errors.trim() || message)));
    });
    const interrupted = () => fail("it was interrupted");
    signal.addEventListener("abort", interrupted);
    const timer = setTimeout(() => fail(`it did not end in ${LIMIT_SECONDS} s`), LIMIT_SECONDS * 1000);
    const socket = new client.Exec(config)
      .exec(namespace, pod, container, command, into("out"), into("errors"), null, false, ended)
      .then(
        (opened) => opened.on("close", () => setImmediate(fail, "the connection closed before its end")),
        // The socket rejects with an event, which is no Error.
        (event: unknown) => fail(z.object({ message: z.string() }).safeParse(event).data?.message ?? "no connection"),
      );
    return result.finally(() => {
      clearTimeout(timer);
      signal.removeEventListener("abort", interrupted);
      void socket.then((opened) => opened?.terminate());
    });
  };
