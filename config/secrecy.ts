/** Pulumi hands the program its config decrypted, so a value stays secret in state only if the program marks it again. */
import { z } from "zod";
import { KEPT_SECRET, SECTIONS } from "./schema";
import { encryptedPaths } from "./stack-file/encrypted";
import { dotted, fromJson, type Path } from "./values";

/** The sections that hold an encrypted value. The engine says no more than that: not which value it is. */
export function sectionsWithSecrets(project: string): string[] {
  // The SDK reads the same variable, but offers no public way to ask.
  const keys = z.array(z.string()).safeParse(fromJson(process.env.PULUMI_CONFIG_SECRET_KEYS)).data ?? [];
  return Object.keys(SECTIONS).filter((name) => keys.includes(`${project}:${name}`));
}

/** A map that is encrypted whole counts as kept if a key within it is, since that key is why it was encrypted. */
const isKept = (path: Path): boolean =>
  KEPT_SECRET.some((kept) => kept.every((part, i) => part === "*" || i >= path.length || part === path[i]));

/**
 * A warning for each encrypted value that will be in state as plain text.
 * @param inFile the settings as the stack file has them, still encrypted
 * @param reported the sections that the engine calls secret, which may also come from Pulumi ESC or another file
 */
export function secrecyNotices(inFile: Record<string, unknown>, reported?: string[]): string[] {
  const paths = (reported ?? Object.keys(SECTIONS)).flatMap((name) => {
    const found = encryptedPaths(name, inFile[name]);
    return found.length === 0 && reported ? [[name]] : found;
  });
  return paths
    .filter((path) => !isKept(path))
    .map(
      (path) =>
        `${dotted(path)} ${path.length > 1 ? "is" : "holds"} an encrypted value, but clawfleet does not keep that key ` +
        "secret, so it can appear as plain text in the stack's state. If it is no secret, set it again without " +
        "--secret. If it is one, remove it, and replace it if it has been deployed.",
    );
}
