/** How the user runs our commands: a checkout has npm scripts, and the installed package has the executable. */
import path from "node:path";

export const EXECUTABLE = "npx clawfleet";

export const IS_INSTALLED = __filename.endsWith(path.join("dist", "config", "environment", "invocation.js"));

/** A checkout has the executable too, so there it depends on what this process was started as. */
export const BY_EXECUTABLE = IS_INSTALLED || path.basename(process.argv[1] ?? "", ".cjs") === "clawfleet";

/** A command as the user would type it, for messages. */
export function commandLine(command: string, ...args: string[]): string {
  if (BY_EXECUTABLE) return [EXECUTABLE, command, ...args].join(" ");
  const script = command === "start" ? "npm start" : `npm run ${command}`;
  return args.length > 0 ? [script, "--", ...args].join(" ") : script;
}

/** Resolves a path that the user typed. Commands run in the project's root, wherever they were called. */
export const userPath = (file: string): string => path.resolve(process.env.INIT_CWD ?? ".", file);
