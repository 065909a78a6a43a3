/** A stack's move from a checkout to the package, as docs/library.md describes it. */
import { readFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { parseDocument } from "yaml";
import { newProject, succeed } from "./support";

interface Resource {
  urn: string;
  type: string;
  outputs?: Record<string, unknown>;
}

/** The page's main.ts, in JavaScript. */
const PROGRAM = `
const k8s = require("@pulumi/kubernetes");
const extend = ({ cluster }) => new k8s.core.v1.Namespace("team", { metadata: { name: "team" } }, cluster.options);
module.exports = () => require("clawfleet").deploy({ extend });
`;

/** A project with the checkout's name and stack file, none of its code, and the package from `source`. */
export async function movedProject(checkout: string, dir: string, source: string): Promise<void> {
  const read = (file: string) => readFileSync(path.join(checkout, file), "utf8");
  const project = parseDocument(read("Pulumi.yaml"));
  project.deleteIn(["runtime", "options", "nodeargs"]);
  project.delete("main");
  newProject(dir, {
    "Pulumi.yaml": project.toString(),
    "Pulumi.dev.yaml": read("Pulumi.dev.yaml"),
    "package.json": JSON.stringify({ name: path.basename(dir) }),
    "index.js": PROGRAM,
  });
  await succeed(dir, "npm", "install", source);
}

/** Moves the stack, and then destroys it. `pulumi` runs in the new project and must succeed. */
export async function expectMove(pulumi: (...args: string[]) => Promise<string>): Promise<void> {
  const isStep = (type: string): boolean => type.startsWith("pulumi-nodejs:dynamic");
  async function steps() {
    const { deployment } = JSON.parse(await pulumi("stack", "export")) as { deployment: { resources: Resource[] } };
    return deployment.resources.filter(({ type }) => isStep(type));
  }
  await pulumi("stack", "select", "dev");

  const preview = JSON.parse(await pulumi("preview", "--json")) as { steps: { op: string; urn: string }[] };
  const planned = preview.steps.map(({ op, urn }) => `${op} ${urn.split("$").at(-1) ?? ""}`);

  const run = await pulumi("up", "--yes", "--skip-preview", "--json");
  const changed = [
    ...run.matchAll(/"resOutputsEvent":\{"metadata":\{"op":"(\w[\w-]*)","urn":"[^"]*","type":"([^"]*)"/g),
  ]
    .filter(([, op]) => op !== "same")
    .map(([, op = "", type = ""]) => `${op} ${isStep(type) ? "step" : type}`);
  const moved = await steps();
  expect(changed).to.deep.equal(moved.map(() => "update step"));
  for (const { urn, outputs } of moved) expect(outputs?.__provider, urn).to.include("clawfleet/steps");

  await pulumi("refresh", "--yes", "--skip-preview", ...moved.flatMap(({ urn }) => ["--target", urn]));
  // With no program running, only the pointer in state leads to the steps' code.
  await pulumi("destroy", "--yes", "--skip-preview");
  // A preview does not know an updated step's outputs, so it expects to replace the Jobs that read them.
  expect(planned.filter((line) => !/^(same|update|read|replace kubernetes:batch\/v1:Job:)/.test(line))).to.deep.equal(
    [],
  );
}
