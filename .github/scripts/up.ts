import { upWithProgress, type Runner } from "../../cli/progress";

/** Shows progress by phase, and then the full log in a group, which GitHub shows folded. */
export async function upInWorkflow(run: Runner, flags: string[]): Promise<{ code: number }> {
  const log: string[] = [];
  const outcome = await upWithProgress(run, flags, (line) => log.push(line));
  console.error(["::group::The full log", ...log, "::endgroup::"].join("\n"));
  return outcome;
}
