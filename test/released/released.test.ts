import { readFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import type { Declared } from "../../cli/render/declare";
import { provider, type StepKind } from "../../components/steps/provider";
import { BACKUPS, declaredBy, stackSettings } from "../support/stack";
import { wireByHand } from "./program";
import { currentSurface } from "./surface";

const linesOf = (file: string): string[] =>
  readFileSync(path.join(__dirname, file), "utf8")
    .split("\n")
    .filter((line) => line && !line.startsWith("#"));

/** Between them, these three stacks have every kind of resource that a release has deployed. */
const FLEET = {
  ...stackSettings("prod"),
  backups: BACKUPS,
  csi: { volumes: ["mysql"] },
  domain: "claw.example.com",
  dns: { zone: "example.com" },
  access: { apiCidrs: ["203.0.113.0/24"] },
};
const OWN = { cluster: { kubeconfig: "{}" }, storage: { encrypted: true } };
/** What a program that was wired by hand for 0.2.0 does not have. */
const LATER = {
  nodePools: { workers: { count: 3 }, burst: { autoscale: { max: 2, fallbackType: "ccx33" } } },
  monitoring: { webhook: "https://alerts.example.com" },
  access: { operators: { "on-call": { role: "edit" } } },
  ingress: { namespaces: ["wiki"] },
  domain: "claw.example.com",
  backups: BACKUPS,
};

const nameOf = ({ type, name, options }: Declared): string => `${type}::${name} < ${options.parent ?? "stack"}`;

describe("what has been released", () => {
  let declared: Declared[][];
  before(async () => (declared = [await declaredBy(FLEET), await declaredBy(OWN), await declaredBy(LATER)]));

  it("still has every config key, command, flag, export, output, step and stored path", async () => {
    const released = linesOf("surface.txt");
    const paths = released.flatMap((line) => /^path (.*)/.exec(line)?.[1] ?? []);
    const current = Object.entries(await currentSurface(paths)).flatMap(([kind, all]) =>
      all.map((one) => `${kind} ${one}`),
    );
    expect(released.filter((line) => !current.includes(line))).to.deep.equal([]);
  });

  it("still declares, under its name and parent, each resource that a stack must not lose", () => {
    const current = declared.flat().map(nameOf);
    expect(linesOf("names.txt").filter((line) => !current.includes(line))).to.deep.equal([]);
  });

  it("gives a program that wires the components by hand the same resources as `deploy`", async () => {
    for (const [i, settings] of [FLEET, OWN].entries()) {
      const byHand = await declaredBy(settings, {}, wireByHand);
      expect(byHand.map(nameOf)).to.deep.equal(declared[i]?.map(nameOf));
    }
  });

  it("refuses a step in the state that it does not know", () => {
    expect(() => provider("Retired" as StepKind)).to.throw("The state has a step Retired");
  });
});
