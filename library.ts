/** The package's public surface. docs/library.md describes each name. */
import type { DeployOptions } from "./components/program/options";
import program from "./index";

export * from "./components";
export { describeBackups } from "./components/program/backup-outputs";
export { connectCluster, type ConnectClusterArgs } from "./components/program/connect-cluster";
export { findLive } from "./components/program/find-live";
export { loadPlan } from "./components/program/load-plan";
export type { StackParts } from "./components/program/outputs";
export { createSite, createStorage, prepare } from "./components/program/released";
export type { Config } from "./config/schema";
export type { DeployOptions };

/** The stack outputs that `deploy` returns. The operator's commands read them. */
export type Outputs = Awaited<ReturnType<typeof program>>;

/** Declares the whole stack from its config. A project's `index.ts` can be `export = deploy`. */
export const deploy: (options?: DeployOptions) => Promise<Outputs> = program;
