import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  AuthorizationV1Api,
  type KubernetesObject,
  type V1PersistentVolumeClaim,
  type V1Secret,
} from "@kubernetes/client-node";
import { expect } from "chai";
import { connect } from "../../../operations/kubernetes/client";
import { mirrorProject } from "../../../sandbox/project";
import { startSandbox } from "../../../sandbox/sandbox";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { capture } from "../../../sandbox/system/process";
import { FIXTURES } from "../../support/fixtures";
import { referencePath } from "../reference";
import { addUserClaim } from "../stack/claims";
import { APP, eventually, Stack } from "../stack/harness";
import {
  APP_ACCOUNT,
  expectRunning,
  haveUsersUpTo,
  namespaceOf,
  preparedUsers,
  quotaOf,
  readableNamespaces,
  teamMember,
  upTo,
} from "../stack/tenants";
import { kindOf, PROMISED } from "./promised";

/** The second is beyond any id that the database still knows. */
const USERS = [3, 90];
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
  mirrorProject(CHECKOUT, next, FIXTURES);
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
  // The bucket's keys come from config, and have moved out of the app's reach.
  const generated = (await stack.list<V1Secret>("secrets", APP)).filter(({ data }) => !data?.secretKey);
  const secrets = generated.flatMap((secret) =>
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
  let desktop: unknown[];
  const desktopPods = async () => (await stack.pods(namespaceOf(3))).map(({ metadata }) => metadata?.uid);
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
    for (const user of USERS) {
      await addUserClaim(stack, user, "clawreef-1-pvc");
      stack.cluster.writeVolume(namespaceOf(user), "clawreef-1-pvc", `the desktop of ${user}`);
    }
    await stack.kubectl("create", "-f", stack.file("desktop.json", teamMember(3, "desktop", "200m")));
    await expectRunning(stack, 3, "desktop");
    desktop = await desktopPods();
    haveUsersUpTo(stack, 30);
    kept = await identities(stack);
    firstEvent = stack.cluster.events.length;
  });

  after(async () => {
    // It is unset if `before` failed early.
    await (stack as Stack | undefined)?.sandbox.stop();
    if (scratch) rmSync(scratch, { recursive: true });
  });

  it("can be backed up with this code's command before it is upgraded", async () => {
    switchToCheckout(stack);
    const { code, stdout, stderr } = await stack.npm("backup");
    expect(code, stdout + stderr).to.equal(0);
  });

  it("upgrades to this code in one run, with no incident, and the app never loses its users' Secrets", async () => {
    const { config } = await connect((await stack.outputs()).kubeconfig);
    const answers = new Set<string>();
    const run = { ended: false };
    const upgrade = stack.up({ "tenants.quota.cpu": "100m" }).finally(() => (run.ended = true));
    const watch = async () => {
      const access = config.makeApiClient(AuthorizationV1Api);
      const resourceAttributes = { namespace: namespaceOf(90), resource: "secrets", verb: "create" };
      const body = { spec: { user: APP_ACCOUNT, resourceAttributes } };
      while (!run.ended) {
        // The API is down while its node restarts.
        const review = await access.createSubjectAccessReview({ body }).catch(() => undefined);
        if (review) answers.add(String(review.status?.allowed));
        await sleep(200);
      }
    };
    await Promise.all([upgrade, watch()]);
    expect([...answers]).to.deep.equal(["true"]);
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

  it("has fenced its users' namespaces in, with their claims and desktops untouched", async () => {
    expect(await preparedUsers(stack)).to.deep.equal([...upTo(50), 90]);
    for (const user of USERS)
      expect(stack.cluster.readVolume(namespaceOf(user), "clawreef-1-pvc")).to.equal(`the desktop of ${user}`);
    expect(await desktopPods()).to.deep.equal(desktop);
    expect(await quotaOf(stack, 90)).to.include({ "requests.cpu": "100m" });
    // This one is larger than the quota in config, and must still come back.
    await stack.kubectl("delete", "pods", "--all", "-n", namespaceOf(3));
    await eventually(async () =>
      expect(await desktopPods())
        .to.have.length(1)
        .and.not.deep.equal(desktop),
    );
  });

  it("has left no key of the bucket where the app can read it", async () => {
    const holders = (await stack.list<V1Secret>("secrets"))
      .filter(({ data = {} }) => Object.values(data).includes(btoa("sandbox-secret-key")))
      .map(({ metadata }) => metadata?.namespace ?? "");
    expect(holders).to.have.length(3);
    expect(await readableNamespaces(stack, holders)).to.deep.equal([]);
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
