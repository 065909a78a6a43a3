import { spawnSync } from "node:child_process";
import { rootCertificates } from "node:tls";
import type { V1Container } from "@kubernetes/client-node";
import { expect } from "chai";
import { MASK, type Declared } from "../../cli/render/declare";
import { containerOf, declaredObject, environmentOf, podOf } from "../e2e/services/support/kubelet";
import { problemsOf } from "../support/problems";
import { configOf, declaredBy } from "../support/stack";

const GATEWAY = "http://clawmanager-gateway.clawmanager-system.svc.cluster.local:9001";
const CA = `${rootCertificates[0] ?? ""}\n`;
const PASSWORD = "the directory's password";

describe("the settings that ClawManager's images get", () => {
  let usual: Declared[];
  let tuned: Declared[];
  before(async () => {
    usual = await declaredBy();
    const app = { env: { LDAP_BIND_PASSWORD: PASSWORD }, caCertificates: CA };
    tuned = await declaredBy({ app, network: { podCidr: "172.20.0.0/16" } });
  });

  const envOf = (container: V1Container) => environmentOf(container, (key) => `<${key}>`);
  const servers = (all: Declared[]) => [
    containerOf(all, "clawmanager-app"),
    containerOf(all, "clawmanager-bootstrap", "migrate"),
  ];

  it("have what Hermes's web desktop needs, as plain values", async () => {
    const both = { CLAWMANAGER_HERMES_DESKTOP_WEB_ENABLED: "true", CLAWMANAGER_CONTROL_UI_ORIGIN: GATEWAY };
    const hermes = (all: Declared[]) => envOf(containerOf(all, "hermes-runtime"));
    expect(envOf(containerOf(tuned, "clawmanager-app"))).to.include(both);
    expect(hermes(tuned)).to.include({ ...both, CLAWMANAGER_TRUSTED_PROXY_CIDRS: "172.20.0.0/16" });
    const own = async (cluster: object) =>
      hermes(await declaredBy({ cluster: { kubeconfig: "text", ...cluster } })).CLAWMANAGER_TRUSTED_PROXY_CIDRS;
    expect(await own({})).to.equal("10.0.0.0/8,100.64.0.0/10,172.16.0.0/12,192.168.0.0/16");
    expect(await own({ podCidrs: "240.0.0.0/16" })).to.equal("240.0.0.0/16");
  });

  /** A supervisor hands its own environment to agents, less the variables that it knows to remove. */
  const STRIPPED = {
    openclaw: ["OPENCLAW_GATEWAY_TOKEN"],
    hermes: ["RUNTIME_AGENT_CONTROL_TOKEN", "RUNTIME_AGENT_REPORT_TOKEN"],
  };
  for (const [runtime, stripped] of Object.entries(STRIPPED)) {
    it(`leave no secret in the environment of a Lite ${runtime} agent`, () => {
      const all = envOf(containerOf(usual, `${runtime}-runtime`));
      const env = Object.fromEntries(Object.entries(all).filter(([name]) => !stripped.includes(name)));
      // The supervisor splits the command at spaces. Here the agent is a program that prints its environment.
      const words = (env.RUNTIME_GATEWAY_COMMAND ?? "").replace(/(\S*\/openclaw gateway .*)?$/, " /usr/bin/env");
      const [program = "", ...args] = words.trim().split(/\s+/);
      const { stdout } = spawnSync(program, args, { env, encoding: "utf8" });
      expect(stdout).to.include("CLAWMANAGER_BACKEND_URL").and.not.include("<");
    });
  }

  it("have the key of the directory's password wherever the server starts, in a form that it takes", () => {
    for (const server of servers(usual))
      expect(envOf(server).AUTH_CONFIG_ENCRYPTION_KEY).to.equal("sha256:<auth-config-key>");
  });

  it("have app.env wherever the server starts, by way of a Secret", () => {
    for (const server of servers(tuned)) expect(envOf(server).LDAP_BIND_PASSWORD).to.equal("<LDAP_BIND_PASSWORD>");
    expect(declaredObject(tuned, ["Secret"], "clawmanager-app-env").stringData).to.deep.equal({
      LDAP_BIND_PASSWORD: MASK,
    });
    expect(JSON.stringify(tuned)).to.not.include(PASSWORD);
  });

  it("cannot be overridden by app.env, in any variable that we set", () => {
    const ours = [...servers(usual), ...servers(tuned)].flatMap((server) => Object.keys(envOf(server)));
    const accepted = ours.filter((name) => problemsOf(() => configOf({ app: { env: { [name]: "x" } } })).length === 0);
    expect(new Set(accepted)).to.deep.equal(new Set(["LDAP_BIND_PASSWORD"]));
  });

  it("have the user's CAs in the directory where the app looks for them", () => {
    const { volumeMounts, ...app } = containerOf(tuned, "clawmanager-app");
    const mount = volumeMounts?.find(({ mountPath }) => mountPath === envOf(app).SSL_CERT_DIR);
    const { configMap } = podOf(tuned, "clawmanager-app").volumes?.find(({ name }) => name === mount?.name) ?? {};
    expect(Object.values(declaredObject(tuned, ["ConfigMap"], configMap?.name ?? "").data as object)).to.deep.equal([
      CA,
    ]);
    expect(envOf(containerOf(usual, "clawmanager-app"))).not.to.have.property("SSL_CERT_DIR");
  });
});
