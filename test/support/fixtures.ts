/** The tests' own project file and stacks. Those in the checkout's root are the user's to edit, rename or delete. */
import path from "node:path";

export const FIXTURES = path.join(__dirname, "../fixtures");

export type FixtureStack = "dev" | "staging" | "prod";

export const fixtureFile = (stack: FixtureStack): string => path.join(FIXTURES, `Pulumi.${stack}.yaml`);
