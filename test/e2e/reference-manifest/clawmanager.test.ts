import { readFileSync } from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect } from "chai";
import { parse } from "yaml";
import { z } from "zod";
import { declaredBy, stackSettings } from "../../support/stack";
import { compare, type Difference } from "./compare";
import { declaredObjects, find, referenceObjects, type KubeObject } from "./objects";

const Reasons = z.array(
  z.strictObject({
    reason: z.string().min(20),
    added: z.array(z.string()).default([]),
    removed: z.array(z.string()).default([]),
    set: z.record(z.string(), z.unknown()).default({}),
  }),
);

const LISTED = Reasons.parse(parse(readFileSync(path.join(__dirname, "differences.yaml"), "utf8"))).flatMap(
  ({ added, removed, set }): Difference[] => [
    ...added.map((at) => ({ change: "added" as const, at })),
    ...removed.map((at) => ({ change: "removed" as const, at })),
    ...Object.entries(set).map(([at, ours]) => ({ change: "set" as const, at, ours })),
  ],
);

const explains = (listed: Difference, found: Difference): boolean =>
  [found, { ...found, at: found.at.replace(/\/\S+/, "/*") }].some((one) => isDeepStrictEqual(one, listed));

const unlisted = (found: Difference[]) => found.filter((one) => !LISTED.some((listed) => explains(listed, one)));
const stale = (found: Difference[]) => LISTED.filter((listed) => !found.some((one) => explains(listed, one)));

describe("the prod stack beside ClawManager's own manifest", () => {
  let theirs: KubeObject[];
  let ours: KubeObject[];

  before(async () => {
    theirs = referenceObjects("clawmanager.yaml");
    const declared = await declaredBy(stackSettings("prod"));
    const clawManager = declared.filter(({ options }) => options.parent?.includes(":ClawManager::"));
    ours = [...declaredObjects(clawManager), find(declaredObjects(declared), "StorageClass/longhorn-rwx")];
  });

  it("differs only as differences.yaml says", () => {
    expect(unlisted(compare(theirs, ours))).to.deep.equal([]);
  });

  it("still differs in all that differences.yaml says", () => {
    expect(stale(compare(theirs, ours))).to.deep.equal([]);
  });

  const edited = (from: string, to: string) => JSON.parse(JSON.stringify(ours).replaceAll(from, to)) as KubeObject[];

  const mistakes: [what: string, from: string, to: string, at: string][] = [
    ["a variable's value", '"incluster"', '"auto"', "Deployment/clawmanager-app container env K8S_MODE value"],
    ["an image", "hermes-lite:", "hermes:", "Deployment/hermes-runtime container image"],
    ["a Service's port", '"port":3128', '"port":3129', "Service/clawmanager-egress-proxy spec ports proxy port"],
    ["a listed difference", "--skip-log-bin", "--skip-grant-tables", "Deployment/mysql container args"],
  ];
  for (const [what, from, to, at] of mistakes) {
    it(`would show a mistake in ${what}`, () => {
      expect(unlisted(compare(theirs, edited(from, to))).map((one) => one.at)).to.include(at);
    });
  }

  it("would show a difference that has gone", () => {
    const id = "ClusterRoleBinding/clawmanager-app-cluster-admin";
    expect(stale(compare(theirs, [...ours, find(theirs, id)]))).to.deep.equal([{ change: "removed", at: id }]);
  });
});
