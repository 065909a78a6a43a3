export type Log = (message: string) => void;

/** The sandbox speaks on stderr, so that stdout belongs to the command that runs in it. */
export const logToStderr: Log = (message) => {
  process.stderr.write(`sandbox: ${message}\n`);
};

/** A problem that the user can fix, and whose message says how. It is shown without a stack trace. */
export class SandboxError extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
