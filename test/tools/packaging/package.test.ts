import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect } from "chai";
import { findProject, projectName } from "../../../config/stack-file/project";
import * as library from "../../../library";
import { mirrorProject } from "../../../sandbox/project";
import { ROOT, shippedFiles } from "../../../tools/packaging/build";
import { adoptStackFiles } from "../../../tools/packaging/template";

const read = (file: string): string => readFileSync(path.resolve(ROOT, file), "utf8");

describe("the package", () => {
  it("has every package that its code imports among its dependencies", () => {
    const { dependencies } = JSON.parse(read("package.json")) as { dependencies: object };
    const imported = shippedFiles()
      .filter((file) => file.endsWith(".ts"))
      .flatMap((file) => [
        ...read(file).matchAll(/(?:\bfrom |\bimport[ (])"((?:@[\w-]+\/)?\w[\w.-]*)(?:\/[^"]*)?"[;)]/g),
      ]);
    expect(imported.length).to.be.above(100);
    expect(Object.keys(dependencies)).to.include.members([...new Set(imported.map(([, name]) => name))]);
  });

  it("exports only what docs/library.md describes", () => {
    const page = read("docs/library.md");
    expect(Object.keys(library).filter((name) => !new RegExp(`\`${name}[\`(]`).test(page))).to.deep.equal([]);
  });
});

describe("a project of the user's", () => {
  let dir: string;
  beforeEach(() => (dir = mkdtempSync(path.join(tmpdir(), "clawfleet-test-"))));
  afterEach(() => rmSync(dir, { recursive: true }));
  const write = (name: string, text: string): void => writeFileSync(path.join(dir, name), text);
  const FROM_TEMPLATE = "name: acme\nconfig:\n  pulumi:tags:\n    value:\n      pulumi:template: somewhere\n";

  it("is found from a directory within it, and must have a name", () => {
    mkdirSync(path.join(dir, "notes"));
    write("Pulumi.yml", "name: 2027\n");
    expect(projectName(findProject(path.join(dir, "notes")))).to.equal("2027");
    write("Pulumi.yml", "runtime: nodejs\n");
    expect(() => projectName(dir)).to.throw("does not name the project");
  });

  it("has the template's keys moved into its namespace, and nothing else touched", () => {
    write("Pulumi.yaml", FROM_TEMPLATE);
    const rest = "  hcloud:x:   clawfleet:y\n  clawfleet:protect: true\n  acme:protect: false\n";
    write("Pulumi.dev.yaml", `# clawfleet:a\nconfig:\n  clawfleet:name: clawfleet\n  "clawfleet:k3s": {}\n${rest}`);
    expect(adoptStackFiles(dir)).to.have.length(1);
    expect(read(path.join(dir, "Pulumi.dev.yaml"))).to.equal(
      `# clawfleet:a\nconfig:\n  acme:name: clawfleet\n  "acme:k3s": {}\n${rest}`,
    );
    expect(adoptStackFiles(dir)).to.deep.equal([]);
  });

  it("is mirrored for the sandbox without the way to its own stacks, and with its workspace's packages", () => {
    for (const name of ["node_modules/a", "infra", "sandbox"]) mkdirSync(path.join(dir, name), { recursive: true });
    write("infra/Pulumi.yaml", "name: acme\nstackConfigDir: stacks\nbackend: { url: file://state }\n");
    mirrorProject(path.join(dir, "infra"), path.join(dir, "sandbox/project"));
    expect(read(path.join(dir, "sandbox/project/Pulumi.yaml"))).to.equal("name: acme\n");
    expect(readdirSync(path.join(dir, "sandbox/node_modules"))).to.deep.equal(["a"]);
  });

  it("is left alone unless `pulumi new` made it", () => {
    write("Pulumi.yaml", "name: acme\n");
    write("Pulumi.dev.yaml", "config:\n  clawfleet:protect: true\n");
    expect(adoptStackFiles(dir)).to.deep.equal([]);
  });
});
