/** The questions about what the fleet must hold. */
import type { Config } from "../../config/schema";
import { COUNTS } from "../../config/schema/capacity";
import { answer, readWith, type Dialogue } from "./questions";

export type Needs = Pick<Config["capacity"], keyof typeof COUNTS>;
export type NeedFlags = Partial<Record<keyof Needs, string>>;

/**
 * @param current what the stack file has
 * @returns undefined if the fleet is to be sized by hand
 */
export async function askNeeds(dialogue: Dialogue, flags: NeedFlags, current: Needs): Promise<Needs | undefined> {
  const ask = (key: keyof Needs, flag: string, prompt: string, fallback?: number, menu?: string[]) =>
    answer(dialogue, {
      flag,
      given: flags[key],
      prompt,
      menu,
      fallback: String(current[key] ?? fallback ?? ""),
      read: (text) => (text === "" && fallback === undefined ? undefined : readWith(COUNTS[key], text)),
    });
  const hint = current.users === undefined ? " (Enter to choose the servers yourself)" : "";
  const users = await ask("users", "--users", `How many people will use it${hint}`);
  const numbers = [users, flags.liteInstances, flags.desktops, current.liteInstances, current.desktops];
  if (numbers.every((one) => one === undefined)) return undefined;
  return {
    users,
    liteInstances: await ask("liteInstances", "--lite-instances", "Lite instances running at once", users ?? 0, [
      "A Lite instance is an agent that shares a pod with others. A Pro desktop has a pod and a volume of its own.",
    ]),
    desktops: await ask("desktops", "--desktops", "Pro desktops running at once", 0),
  };
}
