import { copyFileSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import path from "node:path";

/** What must not be reachable through a link: a command in the sandbox could write to the original. */
const PRIVATE = /^(\.git|\.pulumi|Pulumi\..*|kubeconfig.*|.*\.log)$/;

/** Makes `dir` a Pulumi project that runs the checkout's program and has none of its stacks. */
export function mirrorProject(checkout: string, dir: string): void {
  mkdirSync(dir);
  for (const entry of readdirSync(checkout)) {
    const [from, to] = [path.join(checkout, entry), path.join(dir, entry)];
    if (entry === "Pulumi.yaml") copyFileSync(from, to);
    else if (!PRIVATE.test(entry)) symlinkSync(from, to);
  }
}
