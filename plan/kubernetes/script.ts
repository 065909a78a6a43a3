import { readFileSync } from "node:fs";
import path from "node:path";

/** The kubelet rewrites $(NAME) and $$ in a command, and reads a doubled $ as one. */
export const verbatim = (text: string): string => text.replace(/\$(?=[$(])/g, "$$$$");

/** A container's command that runs a script file with the shell of its first line. Arguments go in `args`. */
export function scriptCommand(file: string): string[] {
  const text = readFileSync(file, "utf8");
  const shell = path.basename(text.slice(0, text.indexOf("\n")));
  return [shell, "-c", verbatim(text), path.basename(file, ".sh")];
}
