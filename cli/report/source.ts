/** Where a preview comes from: the Pulumi CLI, or a file. */
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { failedPreview, parsePreview, type Preview } from "./preview";

/** Without this setting, `--json` leaves out the new outputs, and so the new cost, and what the policies found. */
export const STREAMING = { PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true" };

/** Never rejects: why a preview failed belongs in the report, and Pulumi prints that on stdout. */
export function runPreview(stack: string | undefined, flags: string[]): Promise<Preview> {
  const args = ["preview", "--json", "--non-interactive", ...(stack ? ["--stack", stack] : []), ...flags];
  const options = { env: { ...process.env, ...STREAMING }, maxBuffer: Infinity };
  return new Promise((resolve) => {
    execFile("pulumi", args, options, (error, stdout, stderr) => {
      const reason =
        error?.code === "ENOENT"
          ? "There is no pulumi on PATH; see https://www.pulumi.com/docs/install/"
          : stderr.trim() || "Pulumi gave no reason.";
      const preview = parsePreview(stdout) ?? failedPreview(stack, reason);
      const errors = error && preview.errors.length === 0 ? [reason] : preview.errors;
      resolve({ ...preview, stack: preview.stack ?? stack, errors });
    });
  });
}

export function readFile(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    throw new Error(`Cannot read ${file} (${String((error as NodeJS.ErrnoException).code)}); check the path.`, {
      cause: error,
    });
  }
}

export function readPreview(file: string): Preview {
  const preview = parsePreview(readFile(file));
  if (!preview) throw new Error(`${file} is not a whole preview; save one with \`pulumi preview --json > FILE\`.`);
  return preview;
}
