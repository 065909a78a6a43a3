import { rmSync, symlinkSync } from "node:fs";
import path from "node:path";
import type { V1Deployment } from "@kubernetes/client-node";
import { expect } from "chai";
import { useStack } from "./harness";

describe("each main component, deployed alone", () => {
  const stack = useStack("dev");
  before(() => {
    const index = path.join(stack().sandbox.dir, "index.ts");
    rmSync(index);
    symlinkSync(path.join(__dirname, "programs/alone.ts"), index);
  });

  /** Each `up` also deletes the component before it. */
  async function deploy(part: string): Promise<Record<string, unknown>> {
    expect(await stack().up({}, { env: { PART: part } })).to.not.include("StepProvider");
    return { ...(await stack().outputs()) };
  }
  async function available(): Promise<string[]> {
    const all = await stack().list<V1Deployment>("deployments");
    return all.filter(({ status }) => status?.availableReplicas).map(({ metadata }) => metadata?.name ?? "");
  }

  it("Fleet makes the servers", async () => {
    expect((await deploy("Fleet")).address).to.match(/^127\./);
    expect(stack().servers()).to.have.length(1);
  });

  it("Cluster waits for their nodes", async () => {
    expect((await deploy("Cluster")).nodes).to.have.length(1);
    expect(await stack().nodes()).to.have.length(1);
    await stack().destroy();
  });

  it("Secrets makes passwords", async () => {
    expect((await deploy("Secrets")).password).to.match(/^\w{40}$/);
  });

  it("Longhorn needs only a cluster", async () => {
    await stack().cluster.bootBareCluster();
    const { shared } = await deploy("Longhorn");
    expect(await stack().kubectl("get", "storageclasses", "-o", "name")).to.include(`/${String(shared)}\n`);
    expect(await available())
      .to.include("longhorn-driver-deployer")
      .and.not.include("mysql");
  });

  it("ClawManager needs storage classes too", async () => {
    expect((await deploy("ClawManager")).password).to.match(/^\w{40}$/);
    expect(await available()).to.include.members(["clawmanager-app", "mysql"]);
    expect(await stack().kubectl("get", "namespaces", "-o", "name")).to.not.match(/longhorn|edge/);
  });

  it("Edge needs something to send requests to", async () => {
    expect((await deploy("Edge")).url).to.equal("https://203.0.113.9");
    expect(await available())
      .to.include("traefik")
      .and.not.include("clawmanager-app");
  });
});
