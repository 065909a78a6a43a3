import { X509Certificate } from "node:crypto";
import type { V1Secret } from "@kubernetes/client-node";
import { expect } from "chai";
import { kubeconfigsIn } from "../../../cli/kubeconfig/choose";
import { ROLES } from "../../../config/schema/operators";
import { fixtureFile } from "../../support/fixtures";
import { expectNoChanges, expectNoLeaks } from "./expectations";
import { APP, eventually, Stack, useStack } from "./harness";
import { startIssuer, type Issuer } from "./issuer";
import { Caller, OWN, rightsOf } from "./people";

const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB";
const [OFFICE, HOME] = ["203.0.113.7", "198.51.100.9"];

const OPERATORS = {
  view: { role: "view" },
  edit: { role: "edit", expiry: "8h" },
  admin: { role: "admin", expiry: "2040-01-01" },
  leaver: { role: "admin" },
  robbed: { role: "view" },
  demoted: { role: "admin" },
  late: { role: "admin", expiry: "2020-01-01" },
};
const GROUPS = { view: ["staff"], edit: ["On call, Europe"], admin: ["platform"] };

describe("access to a stack", () => {
  const stack = useStack("dev", (first) => first.up({ access: { sshKeys: KEY, operators: OPERATORS } }), {
    smallLonghorn: true,
  });
  let issuer: Issuer;
  before(async () => (issuer = await startIssuer({ ...GROUPS, stranger: ["system:masters"] })));
  after(() => issuer.stop());
  const oidc = () => ({ issuer: issuer.url, clientId: "kubectl", certificateAuthority: issuer.ca, groups: GROUPS });

  /** Every kubeconfig in a stack's state, expired ones too. */
  async function issued(of = stack()) {
    const { admin, operators, oidc = "" } = kubeconfigsIn(await of.pulumi(["stack", "export", "--show-secrets"]));
    return {
      output: new Caller(admin),
      operator: (name: keyof typeof OPERATORS) => new Caller(operators[name]?.kubeconfig ?? ""),
      signedIn: (token?: string) => new Caller(oidc, token),
    };
  }
  let first: Awaited<ReturnType<typeof issued>>;

  async function reaches(kubeconfig: string): Promise<boolean> {
    const args = [
      "--kubeconfig",
      stack().file("operator", kubeconfig),
      "get",
      "--raw",
      "/readyz",
      "--request-timeout=5s",
    ];
    return (await stack().sandbox.run("kubectl", args)).code === 0;
  }

  async function edgeCertificate(name: string): Promise<X509Certificate> {
    const secret = (await stack().list<V1Secret>("secrets", "clawfleet-edge")).find(
      ({ metadata }) => metadata?.name === name,
    );
    return new X509Certificate(Buffer.from(secret?.data?.["tls.crt"] ?? "", "base64"));
  }

  it("has a certificate for its address from the CA that it exports", async () => {
    const { webCa, webAddresses } = await stack().outputs();
    const leaf = await edgeCertificate("edge-tls");
    expect(leaf.verify(new X509Certificate(webCa).publicKey)).to.equal(true);
    expect(leaf.checkIP(webAddresses.ipv4)).to.equal(webAddresses.ipv4);
  });

  it("prints a person's kubeconfig, with which kubectl reads the app's pods and no Secret", async () => {
    const { stdout, stderr } = await stack().npm("kubeconfig", "view");
    expect(stderr).to.include("gives view the role view until");
    const get = (kind: string) =>
      stack().sandbox.run("kubectl", ["--kubeconfig", stack().file("view", stdout), "-n", APP, "get", kind]);
    expect((await get("pods")).stdout).to.include("clawmanager-app");
    expect((await get("secrets")).stderr).to.include('User "clawfleet:operator:view" cannot list resource "secrets"');
  });

  it("refuses an expired kubeconfig, and has none of people's in system:masters", async () => {
    first = await issued();
    expect(await first.operator("late").status()).to.equal(401);
    expect(stack().log).to.include("access.operators.late expired at 2020-01-01");
    for (const caller of [first.output, first.operator("admin"), first.operator("leaver")]) {
      expect(await caller.status()).to.equal(200);
      expect((await caller.whoAmI()).groups).to.not.include("system:masters");
    }
  });

  it("revokes in one up, even if that fails, as it does on a namespace in which edit could take a node", async () => {
    const text = await stack().upFails({
      "access.operators.leaver": undefined,
      "access.operators.robbed.generation": 2,
      "access.operators.demoted.role": "view",
      "access.kubeconfigGeneration": 2,
      "access.namespaces": OWN,
    });
    expect(text).to.include(`kubectl label --overwrite namespace ${OWN} pod-security.kubernetes.io/enforce=restricted`);
    const now = await issued();
    for (const revoked of [first.operator("leaver"), first.operator("robbed"), first.output]) {
      expect(await revoked.status()).to.equal(403);
      expect(await revoked.rights()).to.deep.equal([]);
    }
    expect([await now.operator("robbed").status(), await now.output.status()]).to.deep.equal([200, 200]);
    expect(await first.operator("demoted").rights()).to.deep.equal(rightsOf("view"));
    expect(await first.operator("edit").status(`/api/v1/namespaces/${OWN}/secrets`)).to.equal(403);
  });

  it("gains single sign-on while it runs, and still refuses anonymous requests", async () => {
    await stack().kubectl("label", "namespace", OWN, "pod-security.kubernetes.io/enforce=restricted");
    await stack().up({ "access.oidc": oidc() });
    const { signedIn } = await issued();
    const person = signedIn(await issuer.logIn("view"));
    await eventually(async () => expect(await person.status()).to.equal(200));
    expect(await person.whoAmI()).to.include({ username: "oidc:view@example.com" });
    expect(await signedIn().status("/version")).to.equal(401);
    expect(await signedIn(await issuer.logIn("admin", "another")).status()).to.equal(401);
    expect(await signedIn(await issuer.logIn("stranger")).rights()).to.deep.equal([]);
  });

  it("lets each role do what the docs say and no more, by kubeconfig and by single sign-on", async () => {
    const { operator, signedIn } = await issued();
    for (const role of ROLES) {
      expect(await operator(role).rights(), role).to.deep.equal(rightsOf(role));
      expect(await signedIn(await issuer.logIn(role)).rights(), role).to.deep.equal(rightsOf(role));
    }
    const containers = [{ name: "root", image: "busybox", securityContext: { privileged: true } }];
    const pod = { metadata: { name: "root" }, spec: { containers } };
    const { reply } = await operator("edit").send(`/api/v1/namespaces/${OWN}/pods`, pod);
    expect(reply).to.include("violates PodSecurity");
    await expectNoLeaks(stack());
  });

  it("refuses a DNS zone that the project lacks", async () => {
    const text = await stack().upFails({ domain: "claw.example.com", dns: { zone: "example.com" } });
    expect(text).to.include('dns.zone is "example.com", but this Hetzner project has no such zone');
    stack().hetzner.addZone("example.com");
  });

  it("moves behind a gateway and gains a domain, replacing nothing in the cluster", async () => {
    const open = (await stack().outputs()).kubeconfig;
    stack().cluster.operatorAddress = OFFICE;
    const steps = await stack().preview({ "access.apiCidrs": OFFICE });
    expect(steps.filter(({ op, urn }) => /delete|replace/.test(op) && !urn.includes("$tls:"))).to.deep.equal([]);
    await stack().up();
    const { kubeconfig, url, webAddresses } = await stack().outputs();
    expect([await reaches(open), await reaches(kubeconfig)]).to.deep.equal([false, true]);

    expect(url).to.equal("https://claw.example.com");
    const records = [...stack().hetzner.project.rrsets.values()].map(({ name, type, records: [first] }) => [
      name,
      type,
      first?.value,
    ]);
    expect(records).to.have.deep.members([
      ["claw", "A", webAddresses.ipv4],
      ["claw", "AAAA", webAddresses.ipv6],
    ]);
    await eventually(async () =>
      expect((await edgeCertificate("lets-encrypt-tls")).checkHost("claw.example.com")).to.be.a("string"),
    );
  });

  it("shows no changes after a renewal", async () => {
    const { serialNumber } = await edgeCertificate("lets-encrypt-tls");
    stack().cluster.renewCertificate("clawfleet-edge", "lets-encrypt");
    await eventually(async () =>
      expect((await edgeCertificate("lets-encrypt-tls")).serialNumber).to.not.equal(serialNumber),
    );
    await expectNoChanges(stack());
  });

  it("lets an operator who is locked out back in with the next up, along with other edits", async () => {
    const { kubeconfig } = await stack().outputs();
    stack().cluster.operatorAddress = HOME;
    expect(await reaches(kubeconfig)).to.equal(false);
    stack().edit({ "access.apiCidrs": HOME, "app.clusterAdmin": true });
    await stack().pulumi(["up", "--yes"]);
    expect(await reaches(kubeconfig)).to.equal(true);
    await eventually(() =>
      stack().kubectl(
        "create",
        "configmap",
        "x",
        "-n",
        "kube-system",
        "--as",
        `system:serviceaccount:${APP}:clawmanager-app`,
      ),
    );
  });

  it("replaces the gateway without powering it off or touching the cluster", async () => {
    const before = await stack().revisions();
    await stack().up({ "access.gateway.serverType": "cpx12", "access.operators.leaver": OPERATORS.leaver });
    expect(stack().server("gateway").server_type.name).to.equal("cpx12");
    expect(stack().hetzner.requests.filter(({ path }) => /poweroff|change_type/.test(path))).to.deep.equal([]);
    expect(await reaches((await stack().outputs()).kubeconfig)).to.equal(true);
    expect(await stack().revisions()).to.deep.equal(before);
  });

  it("does not revive the old kubeconfig of a name that has come back", async () => {
    const back = (await issued()).operator("leaver");
    const old = first.operator("leaver").through(back);
    expect([await old.status(), await back.status()]).to.deep.equal([403, 200]);
  });

  it("opens again, and drops its domain and its people", async () => {
    const { operator, signedIn } = await issued();
    const gone = [operator("view"), operator("edit"), operator("admin")];
    const person = signedIn(await issuer.logIn("admin"));
    await stack().up({ access: { sshKeys: KEY }, domain: undefined, dns: undefined });
    const { output } = await issued();
    for (const caller of gone) expect(await caller.through(output).rights()).to.deep.equal([]);
    expect(await person.through(output).status()).to.equal(401);
    expect(await reaches((await stack().outputs()).kubeconfig)).to.equal(true);
    expect(stack().hetzner.project.rrsets.size).to.equal(0);
    await stack().expectFleet({ control: 1 });
  });

  it("shares its project and its SSH key with a second stack, which has its own S3 and starts behind a gateway", async () => {
    const before = stack().hetzner.inventory();
    const second = new Stack(stack().sandbox, await stack().sandbox.addStack(fixtureFile("dev")));
    await second.up({
      access: { sshKeys: KEY, apiCidrs: HOME, oidc: oidc() },
      objectStorage: {
        endpoint: "fsn1.your-objectstorage.com",
        bucket: "skills",
        accessKey: "an-access-key",
        secretKey: "a-plain-secret-key",
      },
    });
    expect(Object.keys(await second.revisions()))
      .to.include("clawmanager-app")
      .and.not.include("minio");
    expect(await second.pulumi(["stack", "export"])).to.not.include("a-plain-secret-key");
    const person = (await issued(second)).signedIn(await issuer.logIn("view"));
    await eventually(async () => expect(await person.status(`/api/v1/namespaces/${APP}/pods`)).to.equal(200));
    await second.destroy();
    expect(stack().hetzner.inventory()).to.deep.equal(before);
    expect(await reaches((await stack().outputs()).kubeconfig)).to.equal(true);
  });
});
