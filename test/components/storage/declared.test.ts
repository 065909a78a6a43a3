import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect } from "chai";
import { writeStandInManifest } from "../../../sandbox/cluster/longhorn/manifest";
import { BACKUPS, declaredBy, ofKind, type Settings } from "../../support/stack";
import { allows } from "../network/evaluator";
import { policiesOf } from "../network/parties";

describe("Longhorn, as the program declares it", () => {
  it("rebuilds the replicas of detached volumes", async () => {
    const dir = mkdtempSync(path.join(tmpdir(), "clawfleet-test-"));
    const declared = await declaredBy({}, { manifest: writeStandInManifest(dir) });
    rmSync(dir, { recursive: true });
    const settings = ofKind(declared, "ConfigMap").find(({ name }) => name.endsWith("longhorn-default-setting"));
    expect(Object.values(settings?.inputs.data as object).join()).to.include('offline-replica-rebuilding: "true"');
  });

  it("trims only the volumes that can be trimmed", async () => {
    const tasks = async (encrypted: boolean) =>
      ofKind(await declaredBy({ backups: BACKUPS, storage: { encrypted } }), "RecurringJob").map(
        ({ inputs }) => (inputs.spec as { task: string }).task,
      );
    expect(await tasks(false)).to.include("filesystem-trim");
    expect(await tasks(true)).to.have.members(["backup-force-create", "snapshot"]);
  });

  it("opens its webhook, and nothing else, to an API server at an unknown address, on the user's own cluster only", async () => {
    const manager = { ip: "10.244.1.2", pod: { namespace: "longhorn-system", labels: { app: "longhorn-manager" } } };
    const tunnel = { ip: "10.244.2.9", pod: { namespace: "kube-system", labels: { app: "konnectivity-agent" } } };
    const open = async (settings: Settings) => {
      const policies = policiesOf(await declaredBy(settings));
      return [2049, 9500, 9502, 9503].filter((number) =>
        allows(policies, tunnel, manager, { protocol: "TCP", number }),
      );
    };
    expect(await open({ cluster: { kubeconfig: "users:\n- user: { token: t }" } })).to.deep.equal([9502]);
    expect(await open({})).to.deep.equal([]);
  });
});
