import path from "node:path";
import { expect } from "chai";
import { parsePreview } from "../../../cli/report/preview";
import { STREAMING } from "../../../cli/report/source";
import { MONITORING_IMAGES } from "../../../config/schema/monitoring";
import { DEFAULT_IMAGES } from "../../../config/schema/release";
import { policies } from "../../../policy/policies";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { useStack } from "../stack/harness";

const STRICT = path.join(CHECKOUT, "policy/strict.json");
const SSH_KEY = `ssh-ed25519 ${Buffer.from(`\0\0\0\x0bssh-ed25519\0\0\0\x20${"k".repeat(32)}`).toString("base64")}`;

describe("the policy pack, under the real engine", () => {
  const stack = useStack("prod");

  async function preview(...flags: string[]) {
    const { code, stdout, text } = await stack().attempt(["preview", "--json", ...flags], { env: STREAMING });
    const parsed = parsePreview(stdout);
    if (!parsed) throw new Error(text);
    const levels = parsed.violations.map(({ policy, mandatory }) => `${policy} ${mandatory ? "stops" : "warns"}`);
    return { ...parsed, code, found: [...new Set(levels)] };
  }

  it("passes prod as shipped at the standard level, which needs no config", async () => {
    const { code, found, errors } = await preview("--policy-pack", "policy");
    expect({ code, found, errors }).to.deep.equal({ code: 0, found: [], errors: [] });
  });

  it("passes a pinned prod at the strict level", async () => {
    stack().useBackups();
    const pinned = (images: Record<string, string>) =>
      Object.fromEntries(Object.entries(images).map(([key, image]) => [key, `${image}@sha256:${"0".repeat(64)}`]));
    stack().edit({
      release: { images: pinned(DEFAULT_IMAGES) },
      monitoring: { webhook: "https://receiver.sandbox.invalid", images: pinned(MONITORING_IMAGES) },
      access: { sshCidrs: ["203.0.113.0/24"], sshKeys: [SSH_KEY] },
    });
    const { code, found, errors } = await preview("--policy-pack", "policy", "--policy-pack-config", STRICT);
    expect({ code, found, errors }).to.deep.equal({ code: 0, found: [], errors: [] });
  });

  it("stops a stack that breaks every policy, and says how to mend it", async () => {
    stack().edit({
      release: undefined,
      backups: undefined,
      monitoring: undefined,
      protect: false,
      "controlPlane.count": 1,
      "nodePools.workers.count": 9,
      "storage.replicas": 2,
      "access.sshCidrs": ["0.0.0.0/1", "128.0.0.0/1"],
      app: { clusterAdmin: true },
      workloads: { app: { replicas: 1 } },
    });
    const { code, found, violations } = await preview("--policy-pack", "policy", "--policy-pack-config", STRICT);

    expect(code).to.not.equal(0);
    expect(found).to.have.members(policies().map(({ name }) => `${name} ${name === "monitoring" ? "warns" : "stops"}`));
    expect(violations.map(({ message }) => message)).to.include.members([
      "storage.replicas is 2; use 3 or more.",
      "workloads.app.replicas is 1; use 2 or more.",
      `${DEFAULT_IMAGES.hermes} has no digest; run \`npm run pin\` for this stack.`,
      "There is no digest in release.images.kured; run `npm run pin` for this stack.",
    ]);
  });
});
