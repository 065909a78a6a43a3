import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import type { KubernetesObject, V1PersistentVolumeClaim, V1Secret } from "@kubernetes/client-node";
import { expect } from "chai";
import { mirrorProject } from "../../../sandbox/project";
import { startSandbox } from "../../../sandbox/sandbox";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { capture } from "../../../sandbox/system/process";
import { referencePath } from "../reference";
import { APP, eventually, Stack } from "../stack/harness";
import { kindOf, PROMISED } from "./promised";

const RELEASE = { name: "0.2.0", commit: "126796c" };

/** The release's files from git's history, with this checkout's packages. */
async function checkOut(dir: string): Promise<void> {
  mkdirSync(dir);
  const script = 'git archive "$1" | tar -x -C "$2"';
  const args = ["-o", "pipefail", "-c", script, "-", RELEASE.commit, dir];
  const { code, stderr } = await capture("bash", args, { cwd: CHECKOUT });
  expect(code, `this test needs git's whole history; try \`git fetch --unshallow\`\n${stderr}`).to.equal(0);
  symlinkSync(path.join(CHECKOUT, "node_modules"), path.join(dir, "node_modules"));
}

/** What `git pull` does to a user's project: everything changes but the stack file. */
function switchToCheckout({ sandbox: { dir }, name }: Stack): void {
  const next = `${dir}-next`;
  mirrorProject(CHECKOUT, next);
  for (const entry of readdirSync(dir)) if (entry !== `Pulumi.${name}.yaml`) rmSync(path.join(dir, entry));
  for (const entry of readdirSync(next)) renameSync(path.join(next, entry), path.join(dir, entry));
}

interface Exported {
  deployment: { resources: { urn: string; id?: string; outputs?: Record<string, unknown> }[] };
}

const idOf = ({ kind, metadata }: KubernetesObject): string =>
  [kind, metadata?.namespace, metadata?.name].filter(Boolean).join("/");

/** All that must outlive an upgrade, each by something that a replacement would change. */
async function identities(stack: Stack): Promise<Record<string, unknown>> {
  const { deployment } = JSON.parse(await stack.pulumi(["stack", "export", "--show-secrets"])) as Exported;
  const inState = deployment.resources
    .filter(({ urn }) => PROMISED.has(kindOf(urn)))
    .map(({ urn, id, outputs }) => [urn, [id, outputs?.result, outputs?.privateKeyPem, outputs?.certPem]] as const);
  const objects = await stack.list<KubernetesObject>("nodes,namespaces,crds,pvc,pv,volumes.longhorn.io");
  const secrets = (await stack.list<V1Secret>("secrets", APP)).flatMap((secret) =>
    Object.entries(secret.data ?? {}).map(([key, value]) => [`${idOf(secret)} ${key}`, value] as const),
  );
  return Object.fromEntries<unknown>([
    ...inState,
    ...objects.map((object) => [idOf(object), object.metadata?.uid] as const),
    ...secrets,
  ]);
}

describe(`a live stack of ${RELEASE.name}`, () => {
  let scratch: string | undefined;
  let stack: Stack;
  let kept: Record<string, unknown>;
  let claims: string[];
  let firstEvent: number;
  const onHosts = (file: string) => stack.servers().map(({ name }) => stack.cluster.hostFile(name, file));
  const limits = "/etc/sysctl.d/90-clawfleet.conf";

  before(async function () {
    this.test?.parent?.bail(true);
    scratch = mkdtempSync(path.join(tmpdir(), "clawfleet-release-"));
    const project = path.join(scratch, RELEASE.name);
    await checkOut(project);
    process.env.LONGHORN_MANIFEST = referencePath("longhorn-v1.12.0.yaml");
    const sandbox = await startSandbox({ project, log: () => undefined, hetzner: { rateLimit: 1e6 } });
    stack = new Stack(sandbox, sandbox.stack);
    stack.useBackups();
    await stack.up({ nodePools: { workers: { count: 1, volume: "100Gi" } } });
    await stack.expectFleet({ control: 1, workers: 1 });
    expect(onHosts(limits), "the release's own program ran").to.deep.equal([undefined, undefined]);

    claims = (await stack.list<V1PersistentVolumeClaim>("pvc", APP)).map(({ metadata }) => metadata?.name ?? "");
    for (const claim of claims) stack.cluster.writeVolume(APP, claim, `the files of ${claim}`);
    kept = await identities(stack);
    firstEvent = stack.cluster.events.length;
  });

  after(async () => {
    // It is unset if `before` failed early.
    await (stack as Stack | undefined)?.sandbox.stop();
    if (scratch) rmSync(scratch, { recursive: true });
  });

  it("upgrades to this code in one run, with no incident", async () => {
    switchToCheckout(stack);
    await stack.up();
    await stack.expectFleet({ control: 1, workers: 1 });
  });

  it("has lost no server, claim, key or secret, and no volume's contents", async () => {
    const kinds = new Set(Object.keys(kept).map((key) => kindOf(key) || key.split("/")[0]));
    expect([...kinds]).to.include.members(["Server", "Volume", "RandomPassword", "PersistentVolume", "Secret"]);
    expect(await identities(stack)).to.deep.include(kept);
    expect(claims.map((claim) => stack.cluster.readVolume(APP, claim)))
      .to.deep.equal(claims.map((claim) => `the files of ${claim}`))
      .and.have.length(5);
  });

  it("has brought each host to the new files, the control plane first, and drained none", () => {
    const events = stack.cluster.events
      .slice(firstEvent)
      .filter(({ kind }) => /^(host|node|member|server)-/.test(kind));
    expect(events).to.deep.equal(
      ["control-1", "workers-1"].map((slot) => ({ kind: "host-updated", name: stack.server(slot).name })),
    );
    for (const text of onHosts(limits)) expect(text).to.include("max_user_instances");
    for (const text of onHosts("/etc/rancher/k3s/config.yaml")) expect(text).to.include("resolv-conf:");
  });

  it("has the new settings of CoreDNS and Longhorn", async () => {
    const read = (namespace: string, object: string, field: string) =>
      stack.kubectl("get", object, "-n", namespace, `-o=jsonpath={${field}}`);
    expect(await read("kube-system", "deployment/coredns", ".spec.replicas")).to.equal("2");
    await eventually(async () => {
      const setting = await read("longhorn-system", "settings.longhorn.io/offline-replica-rebuilding", ".value");
      const worker = `nodes.longhorn.io/${stack.server("workers-1").name}`;
      expect(setting).to.include("true");
      expect(await read("longhorn-system", worker, ".spec.disks.*.storageReserved")).to.equal("1");
    });
  });

  it("shows no changes afterwards", async () => {
    expect(await stack.preview()).to.deep.equal([]);
  });
});
