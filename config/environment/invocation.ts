/** How the user runs our commands: a checkout has npm scripts, and the installed package has the executable. */
import path from "node:path";

export const EXECUTABLE = "npx clawfleet";

let byExecutable = __filename.endsWith(path.join("dist", "config", "environment", "invocation.js"));

export function useExecutable(): void {
  byExecutable = true;
}

/** A command as the user would type it, for messages. */
export function commandLine(command: string, ...args: string[]): string {
  const start = byExecutable ? [EXECUTABLE, command] : ["npm run", command, ...(args.length > 0 ? ["--"] : [])];
  return [...start, ...args].join(" ");
}
