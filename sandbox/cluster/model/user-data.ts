import { gunzipSync } from "node:zlib";
import { parse } from "yaml";
import { z } from "zod";

const cloudConfig = z.object({
  write_files: z
    .array(
      z.object({
        path: z.string(),
        content: z.string().default(""),
        encoding: z.enum(["b64", "base64", "text/plain"]).default("text/plain"),
      }),
    )
    .default([]),
});

/** Contents by absolute path. */
export type Files = ReadonlyMap<string, string>;

/** Parses YAML of a known shape, or throws a message fit for a boot log. */
export function parseYaml<T>(schema: z.ZodType<T>, text: string, what: string): T {
  const result = schema.safeParse(parse(text, { logLevel: "error", prettyErrors: false }) ?? {});
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => `${issue.path.join(".")}: ${issue.message}`);
  throw new Error(`${what} is invalid (${problems.join("; ")})`);
}

/**
 * User data as cloud-init reads it at Hetzner: decoded if it is strictly base64, without even a line break
 * (DataSourceHetzner.py, `maybe_b64decode`), and then unzipped if it can be (user_data.py, `convert_string`).
 */
export function unpacked(userData: string): string {
  if (userData.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(userData)) return userData;
  const bytes = Buffer.from(userData, "base64");
  try {
    return gunzipSync(bytes).toString();
  } catch {
    return bytes.toString();
  }
}

/** The files that cloud-init would write. It ignores user data that lacks its header. */
export function writtenFiles(sent: string): Files {
  const userData = unpacked(sent);
  if (!userData.startsWith("#cloud-config")) return new Map();
  return new Map(
    parseYaml(cloudConfig, userData, "the user data").write_files.map(({ path, content, encoding }) => [
      path,
      encoding === "text/plain" ? content : Buffer.from(content, "base64").toString(),
    ]),
  );
}

/** Reads lines of KEY='value' as a shell would. */
export function parseEnv(text: string): Record<string, string | undefined> {
  const assignments = [...text.matchAll(/^(\w+)=((?:'[^']*'|\\'|[^\s'])*)$/gm)];
  const unquote = (word: string) => word.replace(/'([^']*)'|\\(')/g, "$1$2");
  return Object.fromEntries(assignments.map(([, key = "", word = ""]) => [key, unquote(word)]));
}
