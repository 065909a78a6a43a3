import { readFileSync } from "node:fs";
import path from "node:path";

/** A container's command that runs a script file with the shell of its first line. Arguments go in `args`. */
export function scriptCommand(file: string): string[] {
  const text = readFileSync(file, "utf8");
  const shell = path.basename(text.slice(0, text.indexOf("\n")));
  // The kubelet rewrites $(NAME) and $$ in a command, and reads a doubled $ as one.
  return [shell, "-c", text.replace(/\$(?=[$(])/g, "$$$$"), path.basename(file, ".sh")];
}
