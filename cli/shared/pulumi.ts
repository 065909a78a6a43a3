import { execFile } from "node:child_process";

export class PulumiFailure extends Error {
  constructor(
    message: string,
    readonly stdout: string,
  ) {
    super(message);
  }
}

/** Runs the Pulumi CLI on a stack, by default the selected one, and returns what it printed. */
export function pulumi(stack: string | undefined, args: string[], input = ""): Promise<string> {
  const all = [...args, "--non-interactive", ...(stack ? ["--stack", stack] : [])];
  return new Promise((resolve, reject) => {
    const child = execFile("pulumi", all, { maxBuffer: Infinity }, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else if (error.code === "ENOENT")
        reject(new Error("There is no pulumi on PATH; see https://www.pulumi.com/docs/install/"));
      else reject(new PulumiFailure(`\`pulumi ${args.slice(0, 2).join(" ")}\` failed: ${stderr.trim()}`, stdout));
    });
    // If it ends before it has read everything, its exit code says why.
    child.stdin?.on("error", () => undefined).end(input);
  });
}
