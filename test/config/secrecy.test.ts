import { expect } from "chai";
import { KEPT_SECRET } from "../../config/schema";
import { SUPPLIABLE_SECRETS } from "../../config/schema/secrets";
import { eachOf, leaves } from "../../config/values";
import { BACKUPS, declaredBy } from "../support/stack";
import { fromEngine, fromFile, yamlOf } from "../support/stack-file";

const SECURE = "{ secure: v1:a:b }";
const warned = (notices: string[]) =>
  notices.filter((text) => text.includes("plain text")).map((text) => text.split(" ")[0]);

describe("an encrypted value", () => {
  const { env } = process;
  afterEach(() => (process.env = env));

  /** The keys that get a warning under an engine that calls these sections secret. */
  function underEngine(text: string, sections: string[]) {
    process.env = { ...env, PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(sections.map((name) => `clawfleet:${name}`)) };
    const handed = { "clawfleet:k3s": '{"etcd-arg":["a=1","b=2"]}', "clawfleet:backups": JSON.stringify(BACKUPS) };
    return warned(fromEngine(text, handed).notices);
  }

  it("gets a warning with its key, unless the program keeps that key secret", () => {
    const text = yamlOf(
      `k3s: { etcd-arg: [a=1, ${SECURE}] }`,
      `registries: { ghcr.io: { username: me, password: ${SECURE}, mirrors: [${SECURE}] } }`,
      `app: { env: { LDAP_BIND_PASSWORD: ${SECURE} } }`,
      `backups: ${SECURE}`,
    );
    expect(warned(fromFile(text).notices)).to.deep.equal(["k3s.etcd-arg[1]", "registries.ghcr.io.mirrors[0]"]);
    expect(underEngine(text, ["k3s", "backups"])).to.deep.equal(["k3s.etcd-arg[1]"]);
  });

  it("is named by its section if it is not in the stack file", () => {
    expect(underEngine("environment: [acme/prod]\n", ["k3s", "backups"])).to.deep.equal(["k3s"]);
    expect(underEngine("environment: [acme/prod]\n", [])).to.deep.equal([]);
  });

  it("is in no plain input if its key is listed as kept secret", async () => {
    const keys = (name: string) => ({ accessKey: `hunter-${name}-id`, secretKey: `hunter-${name}-key` });
    const fleet = {
      registries: { "ghcr.io": { username: "hunter-user", password: "hunter-login" } },
      nodePools: { workers: { count: 3 }, burst: { autoscale: { max: 1 } } },
      autoscaler: { token: "hunter".padEnd(64, "1") },
      csi: { token: "hunter".padEnd(64, "0") },
      objectStorage: { ...BACKUPS, ...keys("skills") },
      app: { env: { LDAP_BIND_PASSWORD: "hunter-ldap" } },
      backups: { ...BACKUPS, ...keys("backups") },
      monitoring: {
        ...eachOf(["webhook", "slack", "heartbeat"], (name) => `https://hunter.example.com/${name}`),
        email: {
          to: "hunter@example.com",
          from: "a@example.com",
          server: "hunter",
          username: "hunter",
          password: "hunter",
        },
        remoteWrite: { url: "https://hunter.example.com", username: "hunter", password: "hunter" },
      },
      restore: { kit: "hunter-kit", passphrase: "hunter-phrase", ...keys("restore") },
    };
    const own = {
      cluster: { kubeconfig: "hunter" },
      backups: fleet.backups,
      restore: { database: "20261225T060000Z-scheduled", ...keys("restore") },
      // These get PEM text as their stand-ins.
      domain: "claw.example.com",
      tls: { certificate: { secure: "v1:a:b" }, privateKey: { secure: "v1:a:b" } },
      secrets: eachOf(SUPPLIABLE_SECRETS, (name) => `hunter-${name}`),
    };
    const stacks = [fleet, own];
    const typed = stacks.flatMap((settings) => [...leaves(settings)].map(([path]) => path));
    for (const kept of KEPT_SECRET) {
      const isTyped = typed.some((path) => kept.every((part, i) => part === "*" || part === path[i]));
      expect(isTyped, `a value for ${kept.join(".")} in this test`).to.equal(true);
    }
    for (const settings of stacks) expect(JSON.stringify(await declaredBy(settings))).to.not.match(/hunter|-----BEGIN/);
  });
});
