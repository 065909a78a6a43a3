import path from "node:path";

export { projectName } from "../../config/stack-file/project";

/** npm runs scripts in the project's root, wherever the user typed the path. */
export const userPath = (file: string): string => path.resolve(process.env.INIT_CWD ?? ".", file);

/** Runs a command, and shows a failure as its message alone. */
export function run(main: () => Promise<unknown>): void {
  main().catch((error: unknown) => {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  });
}
