import { readdirSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { capture } from "../../../sandbox/system/process";
import { referencePath } from "../reference";
import { kindOf, PROMISED } from "./promised";
import { RECORDINGS, textOf, type Recording } from "./recording";
import { previewOver, type Step } from "./replay";

function losses(steps: Step[]): string[] {
  const lost = steps.filter(({ op, urn }) => /delete|replace/.test(op) && PROMISED.has(kindOf(urn)));
  const lines = lost.map(({ op, urn }) => `${op === "delete" ? op : "replace"} ${kindOf(urn)} ${urn.split("::")[3]}`);
  return [...new Set(lines)];
}

describe("an upgrade to this code", () => {
  const { env } = process;
  before(() => (process.env = { ...env, LONGHORN_MANIFEST: referencePath("longhorn-v1.12.0.yaml") }));
  after(() => (process.env = env));

  for (const release of readdirSync(RECORDINGS)) {
    const dir = path.join(RECORDINGS, release);
    const resources = () => (JSON.parse(textOf(dir)) as Recording).state.deployment.resources;

    it(`replaces and deletes nothing that ${release} made and the promise covers`, async () => {
      const steps = await previewOver(dir);
      expect(losses(steps)).to.deep.equal([]);
      const promised = resources().filter(({ urn }) => PROMISED.has(kindOf(urn)));
      const kept = steps.filter(({ op, urn }) => ["same", "update"].includes(op) && PROMISED.has(kindOf(urn)));
      expect(kept.length, "the preview has judged each of them").to.equal(promised.length).and.be.above(0);
    });

    it(`still has the code that the steps of ${release} point to, which their deletes run`, async () => {
      const stubs = resources().flatMap(({ outputs }) => {
        const stub = outputs?.__provider as string | { plaintext: string } | undefined;
        return typeof stub === "object" ? (JSON.parse(stub.plaintext) as string) : (stub ?? []);
      });
      expect(stubs).not.to.have.length(0);
      const script = [...new Set(stubs)].map((stub) => `${stub}\nassert(exports.handler().delete);`).join("\n");
      const { code, stderr } = await capture(process.execPath, ["--eval", script], { cwd: CHECKOUT });
      expect(code, stderr).to.equal(0);
    });
  }

  it("is caught if it renames a resource, or changes what cannot be changed in place", async () => {
    // To today's program, a state that differs is the same as a program that has changed.
    const steps = await previewOver(path.join(RECORDINGS, "0.2.0"), (text) =>
      text
        .replaceAll("::backups-folder", "::backups-id")
        .replaceAll("::secrets-jwt-secret", "::secrets-jwt-key")
        .replaceAll('"storageClassName":"longhorn-rwx"', '"storageClassName":"shared"'),
    );
    expect(losses(steps)).to.have.members([
      "delete RandomId backups-id",
      "delete RandomPassword secrets-jwt-key",
      "replace PersistentVolumeClaim clawmanager-workspaces",
    ]);
  });
});
