import { expect } from "chai";
import { KURED } from "../../plan/names/reboots";
import { declaredBy, ofKind, stackSettings } from "../support/stack";

async function flagsOf(stack: "dev" | "prod"): Promise<Record<string, string | undefined>> {
  const kured = ofKind(await declaredBy(stackSettings(stack)), "DaemonSet").find(({ name }) => name.endsWith("kured"));
  const { template } = kured?.inputs.spec as { template: { spec: { containers: { args: string[] }[] } } };
  const args = template.spec.containers[0]?.args ?? [];
  return Object.fromEntries(args.map((arg) => [arg.slice(2, arg.indexOf("=")), arg.slice(arg.indexOf("=") + 1)]));
}

/**
 * What kured 1.23 does with these flags when a drain times out, in minutes (rebootAsRequired and drain in
 * cmd/kured/main.go). It sleeps for `drain-delay` before the cordon, and for `lock-release-delay` before the uncordon.
 */
function afterFailedDrain(flags: Record<string, string | undefined>) {
  const minutes = (name: string) => parseInt(flags[name] ?? "0");
  const reboots = flags["force-reboot"] === "true";
  return {
    reboots,
    cordonedInVain: reboots ? 0 : minutes("lock-release-delay"),
    pauseBetweenNodes: minutes("lock-release-delay") + minutes("drain-delay"),
  };
}

describe("reboots", () => {
  it("give a node back as soon as its drain has failed, and wait for no fixed time between nodes", async () => {
    const flags = await flagsOf("prod");
    expect(afterFailedDrain(flags)).to.deep.equal({ reboots: false, cordonedInVain: 0, pauseBetweenNodes: 0 });
    expect(flags).to.not.have.any.keys("drain-pod-selector", "lock-ttl", "lock-annotation");
    expect(flags).to.include({ concurrency: "1", "ds-namespace": KURED.namespace, "ds-name": KURED.name });
  });

  it("keep DNS and the NFS server on a lone node until its volumes are detached, and then go ahead in any case", async () => {
    const flags = await flagsOf("dev");
    expect(afterFailedDrain(flags)).to.deep.equal({ reboots: true, cordonedInVain: 0, pauseBetweenNodes: 0 });
    expect(flags["drain-pod-selector"]).to.equal("k8s-app!=kube-dns,longhorn.io/component!=share-manager");
  });
});
