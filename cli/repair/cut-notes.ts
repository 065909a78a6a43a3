/**
 * Pulumi's file backend keeps a note, NAME.attrs, beside each of its files. It empties the note before it writes it, so
 * a kill can leave it empty, and then every command fails with "EOF". A missing note does no harm (getAttrs and
 * setAttrs in gocloud.dev's blob/fileblob/attrs.go).
 */
import { readdirSync, rmSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import path from "node:path";
import type { Repair } from "./mend";

/** @param backend its URL, as `pulumi whoami` gives it */
function cutNotes(backend: string): string[] {
  // On Windows a slash may come before the drive.
  const [, directory] = /^file:\/\/(?:\/(?=[a-z]:))?([^?]*)/i.exec(backend) ?? [];
  if (directory === undefined) return [];
  const root = path.resolve(
    directory.replace(/^~/, () => userInfo().homedir),
    ".pulumi",
  );
  // In a home directory, .pulumi holds the plugins too.
  return readdirSync(root)
    .filter((name) => ["stacks", "locks", "history"].includes(name))
    .flatMap((name) =>
      readdirSync(path.join(root, name), { recursive: true, encoding: "utf8" }).map((file) =>
        path.join(root, name, file),
      ),
    )
    .filter((file) => file.endsWith(".attrs") && statSync(file, { throwIfNoEntry: false })?.size === 0);
}

export function dropCutNotes(backend: string, { dryRun, say }: Pick<Repair, "dryRun" | "say">): void {
  for (const file of cutNotes(backend)) {
    if (!dryRun) rmSync(file);
    say(`${dryRun ? "Would delete" : "Deleted"} ${file}, which a killed run left empty and Pulumi cannot read.`);
  }
}
