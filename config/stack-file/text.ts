/** Reads a file's bytes and decodes them as text. */
import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { MAX_FILE_KIB } from "../values/limits";

export class StackFileError extends Error {}

/** The error for a file that Pulumi itself would reject, as far as we can tell. */
export class Unreadable extends StackFileError {}

/** Stops reading just past the size limit, since the file may be a pipe, whose size is not known in advance. */
function readBytes(file: string): Buffer {
  const buffer = Buffer.alloc(MAX_FILE_KIB * 1024 + 1);
  let size = 0;
  try {
    const descriptor = openSync(file, "r");
    try {
      for (let got = 1; got > 0; size += got) got = readSync(descriptor, buffer, size, buffer.length - size, null);
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new StackFileError(
      `Cannot read the stack file ${file}: ${code === "ENOENT" ? "there is no such file" : message}.`,
    );
  }
  if (size < buffer.length) return buffer.subarray(0, size);
  throw new StackFileError(`${file} is larger than ${MAX_FILE_KIB} KiB, the limit for a stack file; make it smaller.`);
}

/** Windows editors and shells write UTF-16, or put a byte order mark before UTF-8. */
export function readText(file: string): string {
  const bytes = readBytes(file);
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  const text = new TextDecoder(encoding ?? "utf-8").decode(bytes);
  if (encoding !== undefined || isUtf8(bytes)) return text;
  const line = lineAt(text, text.indexOf("\ufffd"));
  throw new Unreadable(`${file} is not valid UTF-8 at line ${line}, so Pulumi would reject it; save it as UTF-8.`);
}

/** Pulumi ends a line at a lone CR too. Our YAML parser does not, so a comment would swallow the rest of the file. */
export const withPlainLineEnds = (text: string): string => text.replace(/\r\n?/g, "\n");

export const lineAt = (text: string, offset: number): number =>
  withPlainLineEnds(text.slice(0, offset)).split("\n").length;
