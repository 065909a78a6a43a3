/** The package's public surface. docs/library.md describes each name. */
import { prepare as prepareWith } from "./components/program/load-plan";
import program from "./index";

export * from "./components";
export { describeBackups } from "./components/program/backup-outputs";
export { findLive } from "./components/program/find-live";
export { createSite } from "./components/program/site";
export { createStorage } from "./components/program/storage";
export type { Config } from "./config/schema";

/** The stack outputs that `deploy` returns. The operator's commands read them. */
export type Outputs = Awaited<ReturnType<typeof program>>;

/** Declares the whole stack from its config. A project's `index.ts` can be `export = deploy`. */
export const deploy = (): Promise<Outputs> => program();

/** Reads and checks the stack's config and plans it, for a program that wires the components itself. */
export const prepare = () => prepareWith();
