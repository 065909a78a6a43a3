import type {
  V1ConfigMap,
  V1Deployment,
  V1Job,
  V1PersistentVolumeClaim,
  V1Secret,
  V1Service,
} from "@kubernetes/client-node";
import { expect } from "chai";
import { isPrepared } from "../../../operations/clawmanager/tenant";
import { connect } from "../../../operations/kubernetes/client";
import { admissionTests, expectNothingStartsFor, expectOptionalRights } from "./admission";
import { expectNoChanges, expectNoLeaks } from "./expectations";
import { APP, changedKeys, eventually, UP, useStack } from "./harness";
import { haveUsersUpTo, namespaceOf, preparedUsers, quotaOf, readableNamespaces, upTo } from "./tenants";
import { statusTests } from "./status";

const SUPPLIED = "supplied 'secret' with $pecial ch@racters";
const LDAP_PASSWORD = "the directory's $(pass) word";
const ROLLED_OUT = "ghcr.io/yuan-lab-llm/agentsruntime/openclaw-lite:v2026.10.1";

describe("the dev stack", () => {
  const stack = useStack("dev");

  async function deployment(name: string): Promise<V1Deployment> {
    return JSON.parse(await stack().kubectl("get", "deployment", name, "-n", APP, "-o", "json")) as V1Deployment;
  }
  const containerOf = async (name: string) => (await deployment(name)).spec?.template.spec?.containers[0];

  it("previews on an empty project, and touches nothing", async () => {
    const steps = await stack().preview();
    expect(new Set(steps.map(({ op }) => op))).to.deep.equal(new Set(["create"]));
    expect(steps.filter(({ urn }) => urn.includes(":Deployment::clawmanager-"))).to.have.length(8);
    expect(stack().hetzner.requests.filter(({ method }) => method !== "GET")).to.deep.equal([]);
  });

  it("refuses a type that is sold out, naming one in stock", async () => {
    stack().hetzner.setStock("cpx32", "hel1", false);
    const text = await stack().refused(UP);
    expect(text).to.include('controlPlane.serverType is "cpx32", which is sold out in hel1; use cpx42');
    expect(text).to.not.match(/\n\s+at /);
    expect(stack().hetzner.inventory()).to.deep.equal([]);
    stack().hetzner.setStock("cpx32", "hel1", true);
  });

  it("is destroyed whole after a failed first up, which names the node and where to look", async () => {
    const spare = stack().cluster.failBoots(/control/);
    const text = await stack().upFails({ "timeouts.joinSeconds": 5 });
    expect(text)
      .to.include(`the first boot of ${stack().server("control-1").name}`)
      .and.include(`Hetzner says that ${stack().server("control-1").name} is running`)
      .and.include("Reset Root Password");
    await stack().destroy();
    expect(stack().hetzner.inventory()).to.deep.equal([]);
    spare();
  });

  it("comes up in one run", async () => {
    await stack().up({ timeouts: undefined });
    await stack().expectFleet({ control: 1 });
  });

  it("had its admin password replaced before any Service reached the app", async () => {
    const job = (await stack().list<V1Job>("jobs", APP)).find(
      ({ metadata }) => metadata?.name === "clawmanager-bootstrap",
    );
    const services = (await stack().list<V1Service>("services", APP)).filter(
      ({ spec }) => spec?.selector?.app === "clawmanager-app",
    );
    expect(job?.status?.succeeded).to.equal(1);
    expect(services).to.have.length(3);
    // With one etcd, these count up across all objects.
    for (const { metadata } of services)
      expect(Number(metadata?.resourceVersion)).to.be.above(Number(job?.metadata?.resourceVersion));
  });

  it("gives a URL, a password, its nodes, its cost and a kubeconfig that opens this cluster", async () => {
    const { url, webAddresses, adminPassword, nodes, release, monthlyCost, kubeconfig } = await stack().outputs();
    const server = stack().server("control-1");
    expect(url).to.equal(`https://${webAddresses.ipv4}`);
    expect(adminPassword).to.match(/^\w{40}$/);
    expect(nodes.map(({ name, privateIp }) => [name, privateIp])).to.deep.equal([
      [server.name, server.private_net[0]?.ip],
    ]);
    expect(release.k3s).to.equal("v1.36.5+k3s1");
    expect(monthlyCost.total).to.equal(44.47);
    const args = ["--kubeconfig", stack().file("operator", kubeconfig), "-n", "kube-system", "-o", "json"];
    const identity = JSON.parse(await stack().kubectl("get", "configmap", "clawfleet-cluster", ...args)) as V1ConfigMap;
    expect(identity.data?.name).to.equal("clawfleet-dev");
    for (const port of [80, 443])
      expect(stack().cluster.healthyTargets("clawfleet-dev-web", port)).to.deep.equal([server.name]);
  });

  statusTests(stack);

  it("is told by status to put back a workload that someone has deleted, and is then healthy", async () => {
    await stack().kubectl("delete", "daemonset/kured", "-n", "clawfleet-reboots");
    const { code, stdout } = await stack().npm("status");
    expect([code, stdout.split("\n")[2]]).to.deep.equal([1, "Problem: DaemonSet clawfleet-reboots/kured is missing"]);
    const [, advised = ""] = /Run `pulumi up (.*?)`/.exec(stdout) ?? [];
    await stack().pulumi([...UP, advised]);
    expect((await stack().npm("status", "--wait", "60")).code).to.equal(0);
  });

  admissionTests(stack);

  it("shows no changes after ClawManager has changed the fields that it owns", async () => {
    const as = [
      "-n",
      APP,
      "--as",
      `system:serviceaccount:${APP}:clawmanager-app`,
      "--field-manager",
      "clawreef-server",
    ];
    const container = {
      name: "runtime",
      image: ROLLED_OUT,
      env: [{ name: "CLAWMANAGER_RUNTIME_IMAGE_REF", value: ROLLED_OUT }],
    };
    const spec = {
      replicas: 2,
      strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
      template: { spec: { containers: [container] } },
    };
    await stack().kubectl("patch", "deployment", "openclaw-runtime", ...as, "-p", JSON.stringify({ spec }));
    await stack().kubectl("set", "env", "deployment/skill-scanner", ...as, "SKILL_SCANNER_LLM_MODEL=chosen-by-admin");
    // A type that has sold out since must not block a server that runs.
    stack().hetzner.setStock("cpx32", "hel1", false);
    await expectNoChanges(stack());
  });

  it("starts nothing for a user who has no prepared namespace", () => expectNothingStartsFor(stack, 77));

  it("says in status when the prepared namespaces run low, and can tell one that has lost its fence", async () => {
    haveUsersUpTo(stack(), 15);
    await stack().kubectl(
      "create",
      "job",
      "clawmanager-user-count-1",
      "-n",
      APP,
      "--from=cronjob/clawmanager-user-count",
    );
    await stack().kubectl(
      "wait",
      "job/clawmanager-user-count-1",
      "-n",
      APP,
      "--for=condition=Complete",
      "--timeout=2m",
    );
    expect((await stack().npm("status", "--json")).stdout).to.include("so only 5 more can have a desktop");

    await stack().kubectl("delete", "networkpolicy", "clawfleet-tenant", "-n", namespaceOf(4));
    const isWhole = await isPrepared(await connect((await stack().outputs()).kubeconfig));
    expect([3, 4, 77].map(isWhole)).to.deep.equal([true, false, false]);
  });

  it("restarts the consumers of a changed secret and only those, keeping the app's own edits", async () => {
    const before = await stack().revisions();
    await stack().pulumi(["config", "set", "--secret", "--path", "secrets.openclaw-gateway-token", SUPPLIED]);
    await stack().pulumi(["config", "set", "--secret", "--path", "app.env.LDAP_BIND_PASSWORD", LDAP_PASSWORD]);
    await stack().up({
      "secretGenerations.team-redis-password": 2,
      "app.env.LDAP_PORT": 636,
      "app.upgradePools": true,
      "app.secretNamespaces": ["models"],
      "tenants.quotaOf.user-7.cpu": 80,
    });
    expect(changedKeys(before, await stack().revisions())).to.have.members([
      "clawmanager-app",
      "openclaw-runtime",
      "clawmanager-team-redis",
    ]);
    const secret = (await stack().list<V1Secret>("secrets", APP)).find(
      ({ metadata }) => metadata?.name === "clawmanager-secrets",
    );
    expect(Buffer.from(secret?.data?.["openclaw-gateway-token"] ?? "", "base64").toString()).to.equal(SUPPLIED);
    expect((await deployment("openclaw-runtime")).spec?.replicas).to.equal(2);
    expect((await containerOf("openclaw-runtime"))?.image).to.equal(ROLLED_OUT);
  });

  it("has given the app its further variables, and the rights that its options take", async () => {
    const { data = {} } = JSON.parse(
      await stack().kubectl("get", "secret", "clawmanager-app-env", "-n", APP, "-o", "json"),
    ) as V1Secret;
    expect(Object.values(data).map((value) => atob(value))).to.deep.equal([LDAP_PASSWORD, "636"]);
    await expectOptionalRights(stack, await deployment("openclaw-runtime"));
  });

  it("has warned in that run, prepared more namespaces, and taken over the one that the app had made", async () => {
    expect(stack().log).to.include("so only 5 more can have a desktop or a Team. `pulumi up` prepares more.");
    expect(await preparedUsers(stack())).to.deep.equal([...upTo(35), 77]);
    await stack().kubectl("get", "networkpolicy", "clawfleet-tenant", "-n", namespaceOf(4));
    expect(await quotaOf(stack(), 7)).to.include({ "requests.cpu": "80", "requests.memory": "100Gi" });
    expect(await quotaOf(stack(), 8)).to.include({ "requests.cpu": "40" });
    expect(await readableNamespaces(stack(), ["models", "default"])).to.deep.equal(["models"]);
  });

  it("finishes a rotation of the MySQL passwords that failed halfway, having said which pod failed", async () => {
    const before = await stack().revisions();
    const heal = stack().cluster.failImage(/clawmanager:/);
    const killed = new AbortController();
    stack().edit({ "secretGenerations.mysql-password": 2, "secretGenerations.mysql-root-password": 2 });
    const run = stack().attempt(UP, { signal: killed.signal });
    await eventually(async () => expect(changedKeys(before, await stack().revisions())).to.deep.equal(["mysql"]));
    // Kubernetes waits half a minute in all before this try, in which the program has looked twice.
    const failedTries = async () =>
      (await stack().pods()).filter(
        ({ metadata, status }) => metadata?.name?.includes("bootstrap") && status?.phase === "Failed",
      );
    for (const tries of [1, 2, 3])
      await eventually(async () => expect(await failedTries()).to.have.length.at.least(tries));
    killed.abort();
    expect((await run).text).to.match(/warning: Pod \S+bootstrap\S+ does not start: container \S+ ended with Error/);
    heal();
    await stack().pulumi(["cancel", "--yes"]);
    await stack().up();
    expect(changedKeys(before, await stack().revisions())).to.have.members(["mysql", "clawmanager-app"]);
    await stack().expectAllAvailable();
  });

  it("rolls out an image from config over the app's, and grows a claim in place", async () => {
    const claim = async () =>
      (await stack().list<V1PersistentVolumeClaim>("pvc", APP)).find(({ metadata }) => metadata?.name === "mysql-data");
    const uid = (await claim())?.metadata?.uid;
    await stack().up({
      "release.images.openclaw": "v2026.11.2",
      "storage.volumes.mysql": "8Gi",
      "workloads.skillScanner.cpu": 0.15,
      "secretGenerations.runtime-agent-control-token": 2,
    });
    const annotations = async (name: string) => (await deployment(name)).spec?.template.metadata?.annotations;
    expect(await annotations("openclaw-runtime-u3"), "the app's own copy follows a rotation").to.deep.equal(
      await annotations("openclaw-runtime"),
    );
    expect((await containerOf("openclaw-runtime"))?.image).to.match(/openclaw-lite:v2026\.11\.2$/);
    expect((await containerOf("skill-scanner"))?.env).to.deep.equal([
      { name: "SKILL_SCANNER_LLM_MODEL", value: "chosen-by-admin" },
    ]);
    await eventually(async () => expect((await claim())?.status?.capacity?.storage).to.equal("8Gi"));
    expect((await claim())?.metadata?.uid).to.equal(uid);
  });

  it("refuses to shrink a claim or to move the network, even without a preview", async () => {
    const requests = stack().hetzner.requests.length;
    const text = await stack().upFails({ "storage.volumes.mysql": "6Gi", "network.cidr": "10.9.0.0/16" });
    expect(text).to.include('storage.volumes.mysql is "6Gi", but volumes only grow; use 8Gi or more');
    expect(text).to.include('network.cidr is "10.9.0.0/16", but it cannot change once deployed; set it to 10.0.0.0/16');
    expect(
      stack()
        .hetzner.requests.slice(requests)
        .filter(({ method }) => method !== "GET"),
    ).to.deep.equal([]);
    stack().edit({ "storage.volumes.mysql": "8Gi", network: undefined });
  });

  it("has no secret in plain text in its state, outputs, logs, ConfigMaps or workloads", async () => {
    await expectNoLeaks(stack(), [SUPPLIED, LDAP_PASSWORD]);
  });

  it("previews and is destroyed whole with the API server down", async () => {
    expect(stack().cluster.incidents).to.deep.equal([]);
    stack().cluster.takeApiDown();
    expect(await stack().preview()).to.deep.equal([]);
    expect(stack().log).to.match(/The cluster does not answer \(.*\), so this run has not checked the claims' sizes/);
    await stack().destroy();
    expect(stack().hetzner.inventory()).to.deep.equal([]);
  });
});
