import { X509Certificate } from "node:crypto";
import { expect } from "chai";
import { parse } from "yaml";
import { Misread } from "../../config/values";
import { operatorCertificate } from "../../operations/access/certificate.step";
import type { StepContext } from "../../operations/base/step";
import { bindingsDiffer, planBindings } from "../../plan/access/roles";
import { AUTHENTICATION_FILE } from "../../plan/boot/authentication";
import { hostFiles, hostRevision } from "../../plan/boot/host-files";
import { EMPTY_CLUSTER } from "../../plan/live/cluster";
import { apiSettingsOf } from "../../sandbox/cluster/k3s/api-server";
import { newAuthority } from "../../sandbox/cluster/model/pki";
import { parseConfig } from "../../sandbox/cluster/model/setup";
import { problemsOf } from "../support/problems";
import { configOf, planOf, type Settings } from "../support/stack";

const OIDC = { issuer: "https://login.example.com/", clientId: "kubectl", groups: { view: "staff" } };
const ada = (terms: object) => ({ access: { operators: { ada: { role: "view", ...terms } } } });
const sso = (changes: object = {}) => ({ access: { oidc: { ...OIDC, ...changes } } });

describe("the config of people", () => {
  it("reads an expiry as people type it, and as Pulumi rewrites it", () => {
    const typed = [undefined, "90 days", "48H", "8h", "2027-06-30", "2027-06-30 18:00+02:00"];
    const unquoted = new Misread("2027-06-30", "2027-06-30 00:00:00 +0000 UTC");
    const midnight = "2027-06-30T00:00:00.000Z";
    expect([...typed, unquoted].map((expiry) => configOf(ada({ expiry })).access.operators.ada?.expiry)).to.deep.equal([
      ...["365d", "90d", "2d", "8h"],
      ...[midnight, "2027-06-30T16:00:00.000Z", midnight],
    ]);
  });

  it("keeps an issuer and a group letter for letter, and takes an empty map for no single sign-on", () => {
    const { oidc } = configOf(sso({ groups: { edit: "CN=Ops, O=Acme" } })).access;
    expect([oidc?.issuer, oidc?.groups.edit]).to.deep.equal([OIDC.issuer, ["CN=Ops, O=Acme"]]);
    expect(configOf({ access: { oidc: {} } }).access.oidc).to.equal(undefined);
  });

  const cluster = { kubeconfig: "{}" };
  const refusals: [Settings, string][] = [
    [ada({ role: "viewer" }), 'access.operators.ada.role is "viewer", which is not a role; did you mean view?'],
    [ada({ role: undefined }), "access.operators.ada.role is not set"],
    [ada({ expiry: 90 }), "access.operators.ada.expiry is 90, but must be a date"],
    [ada({ expiry: "2027-02-30" }), "but must be a date"],
    [ada({ expiry: "0d" }), "but a span must be from 1h"],
    [{ access: { operators: { "Ada L": { role: "view" } } } }, "lower-case letters"],
    [{ access: { namespaces: "clawmanager-system" } }, "one of the platform's namespaces"],
    [sso({ issuer: "http://login.example.com" }), "but must be an https:// URL"],
    [sso({ issuer: "https://a.example/.well-known/openid-configuration" }), "use the value of `issuer`"],
    [sso({ groups: { admin: "system:masters" } }), "which is one of Kubernetes' own"],
    [sso({ groups: { admins: "ops" } }), "did you mean admin?"],
    [sso({ groups: {} }), "access.oidc.groups is not set, so no one who signs in could do anything"],
    [{ ...sso(), release: { k3s: "v1.33.0+k3s1" } }, "but access.oidc needs v1.33.2+k3s1 or later"],
    [{ ...sso(), k3s: { "kube-apiserver-arg": "--oidc-client-id=x" } }, "does not start with both"],
    [{ ...sso(), k3s: { "kube-apiserver-arg": "anonymous-auth=false" } }, "does not start with both"],
    [{ ...sso(), cluster }, "access.oidc is set, but it is a setting of the API server"],
    [{ ...ada({}), cluster }, "so it can neither issue nor revoke a kubeconfig there"],
    [{ access: { kubeconfigGeneration: 2 }, cluster }, "access.kubeconfigGeneration is 2, but clawfleet does not hold"],
  ];
  for (const [settings, said] of refusals) {
    it(`refuses ${JSON.stringify(settings)}`, () => {
      expect(problemsOf(() => planOf(settings)).join("\n")).to.include(said);
    });
  }

  it("names access.oidc when its CAs are too much for the user data", async () => {
    const certificateAuthority = (await newAuthority("issuer")).cert.repeat(30);
    expect(problemsOf(() => planOf(sso({ certificateAuthority }))).join()).to.match(/^access\.oidc is .*32 KiB/);
  });
});

describe("the hosts of a stack with single sign-on", () => {
  function hostsOf(settings: Settings) {
    const { boot, fleet } = planOf({ nodePools: { workers: { count: 1 } }, ...settings });
    const [server] = fleet.nodes.map((node) => hostFiles(boot.host, node));
    const files = new Map(server?.map(({ path, content }) => [path, content]));
    const api = apiSettingsOf(parseConfig(files.get("/etc/rancher/k3s/config.yaml") ?? ""), files);
    return { files, api, revisions: fleet.nodes.map((node) => hostRevision(boot.host, node)) };
  }

  it("change on the control plane alone, and not with its groups or operators", () => {
    const [plain, signOn] = [hostsOf({}).revisions, hostsOf(sso()).revisions];
    expect(signOn.map((revision, i) => revision === plain[i])).to.deep.equal([false, true]);
    expect(hostsOf(sso({ groups: { admin: "ops" }, scopes: "profile" })).revisions).to.deep.equal(signOn);
    expect(hostsOf(ada({})).revisions).to.deep.equal(plain);
  });

  it("turn anonymous requests off in the file, since k3s no longer does by a flag", () => {
    expect(hostsOf({}).api).to.deep.equal({ flags: { "anonymous-auth": "false" } });
    const { flags, authentication = "" } = hostsOf(sso()).api;
    expect(flags).to.not.have.property("anonymous-auth");
    expect(parse(authentication)).to.deep.include({ anonymous: { enabled: false } });
  });

  it("have the file in the version that their Kubernetes reads", () => {
    const versions = ["v1.33.4+k3s1", "v1.34.1+k3s1"].map(
      (k3s) =>
        /^apiVersion: .*\/(.*)/.exec(hostsOf({ ...sso(), release: { k3s } }).files.get(AUTHENTICATION_FILE) ?? "")?.[1],
    );
    expect(versions).to.deep.equal(["v1beta1", "v1"]);
  });

  it("reach the sandbox's API server unchanged only if the issuer is on loopback", () => {
    const { files, api } = hostsOf(sso({ issuer: "https://127.0.0.1:8443" }));
    expect(api.authentication).to.equal(files.get(AUTHENTICATION_FILE));
    expect(hostsOf(sso()).api.authentication).to.include("egressSelectorType: controlplane");
  });
});

describe("people's bindings", () => {
  const planned = planBindings({ view: ["v"], edit: [], admin: ["b", "a"] }, { platform: ["edge"], own: [] });
  const live = planned.map(({ name, namespace, groups }) => ({
    metadata: { name, namespace },
    subjects: groups.map((group) => ({ kind: "Group", name: group })),
  }));
  const differ = (bindings: typeof live) => bindingsDiffer({ ...EMPTY_CLUSTER, bindings }, planned);

  it("are written again if one is missing, is left over, or lists someone who was revoked", () => {
    const revoked = { kind: "Group", name: "revoked" };
    expect(differ(live)).to.equal(false);
    expect(differ(live.slice(1))).to.equal(true);
    expect(differ([...live, { metadata: { name: "old", namespace: undefined }, subjects: [revoked] }])).to.equal(true);
    expect(differ(live.map((one) => ({ ...one, subjects: [...one.subjects, revoked] })))).to.equal(true);
  });
});

describe("an operator's certificate", () => {
  it("ends exactly at its expiry, and shares its group with no other", async () => {
    const { cert: caCert, key: caKey } = await newAuthority("client-ca");
    const issue = (expiry: string) =>
      operatorCertificate.apply({ caCert, caKey, user: "ada", expiry, generation: 1 }, undefined, {} as StepContext);
    const [dated, span] = [await issue("2040-06-30T16:00:00.000Z"), await issue("2d")];
    expect(new X509Certificate(dated.cert).validTo).to.equal("Jun 30 16:00:00 2040 GMT");
    const { validFrom, validTo, subject } = new X509Certificate(span.cert);
    // It begins an hour early.
    expect((Date.parse(validTo) - Date.parse(validFrom)) / 3_600_000).to.equal(49);
    expect(subject).to.equal(`O=${span.group}\nCN=ada`);
    expect(span.group).to.not.equal(dated.group);
  });
});
