/** A directory of stack files, empty before each test. */
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { StackFile } from "../../../cli/stack-file";

export function useFiles() {
  let dir = "";
  beforeEach(() => {
    const project = mkdtempSync(path.join(tmpdir(), "clawfleet-files-"));
    writeFileSync(path.join(project, "Pulumi.yaml"), "name: clawfleet\n");
    mkdirSync((dir = path.join(project, "stacks")));
  });
  afterEach(() => rmSync(path.dirname(dir), { recursive: true }));
  const dev = () => path.join(dir, "Pulumi.dev.yaml");
  return {
    dir: () => dir,
    path: dev,
    read: () => readFileSync(dev(), "utf8"),
    /** The stack dev, with this content if given. */
    open(content?: string | Buffer): StackFile {
      if (content !== undefined) writeFileSync(dev(), content);
      return new StackFile("dev", dir);
    },
  };
}

/** The message that a promise must be rejected with. */
export const failure = (promise: Promise<unknown>): Promise<string> =>
  promise.then(
    () => Promise.reject(new Error("it succeeded")),
    (error: unknown) => (error as Error).message,
  );
