/** The engine hands the program values that YAML has already changed. The stack file still has them as typed. */
import { fromJson, isRecord, Misread } from "../values";
import { openStackFile } from ".";
import { Unreadable } from "./text";

/** Marks a value as `Misread` only if it is what Pulumi makes of the file's, since it may have come from elsewhere. */
function marked(handed: unknown, inFile: unknown): unknown {
  if (inFile instanceof Misread) {
    const isScalar = typeof handed === "string" || typeof handed === "number";
    return isScalar && String(handed) === String(inFile.read) ? inFile : handed;
  }
  if (inFile === null && handed === "") return null;
  if (!Array.isArray(inFile) && (!isRecord(inFile) || "secure" in inFile)) return handed;
  const value = fromJson(handed);
  if (Array.isArray(value) && Array.isArray(inFile)) return value.map((item, i) => marked(item, inFile[i]));
  if (!isRecord(value) || !isRecord(inFile)) return handed;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, marked(inner, inFile[key])]));
}

/**
 * The engine's config, with a `Misread` for each value that YAML changed. Throws for what Pulumi dropped from the file.
 * @param handed all of it, also what comes from Pulumi ESC or from the project file
 */
export function asTyped(handed: Record<string, string>, file: string, project: string) {
  try {
    const { config, notices } = openStackFile(file, project);
    const entries = Object.entries(handed).map(([key, value]): [string, unknown] => [key, marked(value, config[key])]);
    return { all: Object.fromEntries(entries), inFile: config, notices };
  } catch (error) {
    // Pulumi has read the file, so its parser is more lenient here than ours, and we go by its result.
    if (!(error instanceof Unreadable)) throw error;
    return {
      all: handed,
      inFile: {},
      notices: [`${error.message} Pulumi reads it, but what YAML changes in it was not checked.`],
    };
  }
}
