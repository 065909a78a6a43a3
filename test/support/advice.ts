import { expect } from "chai";

/** The arguments with which a message says to run one of our commands, the last time that it names it. */
export function argumentsIn(message: string, command: string): string[] {
  const named = [...message.matchAll(new RegExp(`\`npm run ${command}(?: -- ([^\`]+))?\``, "g"))].at(-1);
  expect(named, `"${message}" names ${command}`).to.not.equal(undefined);
  return named?.[1]?.split(" ") ?? [];
}
