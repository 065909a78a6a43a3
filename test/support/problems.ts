import { ConfigError, describeProblem } from "../../config/values/problems";

/** The lines of the ConfigError that `action` throws; none if it succeeds. */
export function problemsOf(action: () => unknown): string[] {
  try {
    action();
    return [];
  } catch (error) {
    if (error instanceof ConfigError) return error.problems.map(describeProblem);
    throw error;
  }
}

/** A well-formed public key, of a size that grows with `bytes`. */
export function sshKey(seed: number, bytes = 32): string {
  const field = (data: Buffer) => [Buffer.from([0, 0, data.length >> 8, data.length & 255]), data];
  const body = Buffer.concat([...field(Buffer.from("ssh-ed25519")), ...field(Buffer.alloc(bytes, seed))]);
  return `ssh-ed25519 ${body.toString("base64")}`;
}
