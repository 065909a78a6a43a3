/** A stack's file, for the commands that write to it. */
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { commandLine } from "../../config/environment/invocation";
import { ourSettings } from "../../config/namespaces";
import { noticesAlone, openStackFile, readText } from "../../config/stack-file";
import { isRecord } from "../../config/values";
import { suggest } from "../../config/values/problems";
import { findProject, projectName } from "../../config/stack-file/project";
import { splice } from "./splice";

const FILE_NAME = /^Pulumi\.(.+)\.yaml$/;

/** A stack as Pulumi takes it, from `dev`, `acme/clawfleet/dev` or `Pulumi.dev.yaml`. */
export function stackFrom(typed: string): string {
  const stack = FILE_NAME.exec(typed.trim().replace(/^\.\//, ""))?.[1] ?? typed.trim();
  if (/^(\w[\w.-]*\/){0,2}\w[\w.-]{0,99}$/.test(stack) && !stack.endsWith(".yaml")) return stack;
  throw new Error(`${JSON.stringify(typed)} is not a stack's name; use letters, digits, - and _, such as dev.`);
}

function encodeLike(original: Buffer | undefined, text: string): Buffer {
  const mark = original?.toString("hex", 0, 3) ?? "";
  if (mark.startsWith("fffe")) return Buffer.from(`\ufeff${text}`, "utf16le");
  if (mark.startsWith("feff")) return Buffer.from(`\ufeff${text}`, "utf16le").swap16();
  return Buffer.from(mark === "efbbbf" ? `\ufeff${text}` : text);
}

export class StackFile {
  readonly project: string;
  /** The stack's name, without its organisation. */
  readonly stack: string;
  readonly name: string;
  readonly exists: boolean;
  /** clawfleet's keys as they were when it was opened, without their namespace. */
  readonly settings: Record<string, unknown>;
  /** All keys, with their namespace. */
  readonly config: Record<string, unknown>;
  text: string;
  /** The keys as the file has them, where the project's namespace may be left out. */
  private readonly spelled: object;
  private readonly path: string;
  private readonly original: Buffer | undefined;

  /** The file need not exist yet. */
  constructor(stack: string, dir = ".") {
    this.project = projectName(findProject(path.resolve(dir)));
    this.stack = path.posix.basename(stack);
    this.name = `Pulumi.${this.stack}.yaml`;
    this.path = path.join(dir, this.name);
    this.original = this.onDisk();
    this.exists = this.original !== undefined;
    this.text = this.exists ? readText(this.path) : "";
    if (/\r(?!\n)/.test(this.text))
      throw new Error(`${this.name} ends lines with CR alone; save it with LF or CRLF first.`);
    const contents = this.exists ? openStackFile(this.path, this.project) : undefined;
    if (contents?.imports) console.error(noticesAlone(this.name, contents).join("\n"));
    this.config = contents?.config ?? {};
    const top: unknown = parse(this.text, { merge: true, logLevel: "error" });
    this.spelled = isRecord(top) && isRecord(top.config) ? top.config : {};
    this.settings = ourSettings(this.config, this.project);
  }

  static open(stack: string, dir = "."): StackFile {
    const file = new StackFile(stack, dir);
    if (file.exists) return file;
    const others = readdirSync(dir).flatMap((name) => FILE_NAME.exec(name)?.[1] ?? []);
    const nearest = others.length > 0 ? ` For another stack, ${suggest(file.stack, others).replace(/\w$/, "$&.")}` : "";
    throw new Error(`There is no ${file.name}; \`${commandLine("init", file.stack)}\` makes it.${nearest}`);
  }

  private onDisk(): Buffer | undefined {
    return existsSync(this.path) ? readFileSync(this.path) : undefined;
  }

  /** Sets a dotted key such as `release.k3s`, or with `undefined` removes it. Only `save` writes. */
  set(dotted: string, value: unknown): void {
    const [section = "", ...rest] = dotted.split(".");
    const key = section in this.spelled ? section : `${this.project}:${section}`;
    this.text = splice(this.text, ["config", key, ...rest], value);
  }

  /** Writes all or nothing, and says whether there was anything to write. */
  save(): boolean {
    const { original } = this;
    const bytes = encodeLike(original, this.text);
    if (original?.equals(bytes)) return false;
    if (original && !encodeLike(original, readText(this.path)).equals(readFileSync(this.path))) {
      throw new Error(`${this.name} is not valid UTF-8, so writing would damage it; convert it first.`);
    }
    if (this.onDisk()?.toString("hex") !== original?.toString("hex")) {
      throw new Error(`${this.name} has changed since it was read, and is left as it is; run the command again.`);
    }
    const target = original ? realpathSync(this.path) : this.path;
    const temporary = `${target}.${process.pid}.tmp`;
    try {
      writeFileSync(temporary, bytes, { flush: true });
      if (original) chmodSync(temporary, statSync(target).mode);
      renameSync(temporary, target);
    } finally {
      rmSync(temporary, { force: true });
    }
    return true;
  }
}
