import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { z } from "zod";
import type { SettableKey } from "../../../config/schema/k3s";
import { LARGEST_SECRETS, nodeUserData } from "../../../plan/boot/user-data";
import { capture } from "../../../sandbox/system/process";
import { condaEnvironment } from "../../../sandbox/tools";
import { referencePath, withUnpublished } from "../reference";
import { gatewayData, KINDS, nodeOf, sshKey, userDataOf } from "./fleet";
import { Machine, readUserData } from "./machine";
import { closeNamespaces, succeeded } from "./namespace";
import { k3sBinary, Site } from "./site";

const cwd = path.join(__dirname, "../../..");

describe("every shell script", () => {
  it("passes shellcheck", async () => {
    const bin = await condaEnvironment("shellcheck", ["shellcheck=0.10.0"]);
    const list = ["ls-files", "--cached", "--others", "--exclude-standard", "*.sh", ".ci/run"];
    const scripts = succeeded(await capture("git", list, { cwd }))
      .stdout.split("\n")
      .filter((name) => name && existsSync(path.join(cwd, name)));
    expect(scripts).to.include("plan/boot/files/clawfleet-node.sh");
    const options = ["--external-sources", "--source-path=SCRIPTDIR"];
    succeeded(await capture(path.join(bin, "shellcheck"), [...options, ...scripts], { cwd }));
  });
});

describe("user data", () => {
  afterEach(closeNamespaces);

  it("passes cloud-init's schema, which refuses a wrong type", async () => {
    const access = { sshKeys: [sshKey(1)] };
    const good = [...(await Promise.all(KINDS.map((kind) => userDataOf(kind, { access })))), gatewayData()];
    const bad = gatewayData().replace('permissions: "0644"', "permissions: 0644");
    const machine = await Machine.create(gatewayData());
    const results = await Promise.all(
      [...good, bad].map((text, i) => {
        machine.write(`/tmp/${i}.yaml`, text);
        return machine.run(`cloud-init schema --config-file /tmp/${i}.yaml`);
      }),
    );
    expect(results.map(({ code }) => code)).to.deep.equal([0, 0, 0, 0, 1]);
    expect(results.at(-1)?.stderr).to.include("permissions");
  });

  it("leaves 6 KiB of Hetzner's limit for the user's settings", () => {
    const { boot, node } = nodeOf("founder");
    expect(Buffer.byteLength(nodeUserData(boot, node, LARGEST_SECRETS))).to.be.below(26 * 1024);
  });

  it("has units that systemd accepts without a remark, which a misspelt key gets", async () => {
    const machine = await Machine.create(await userDataOf("founder"));
    machine.writeTree("", readUserData(gatewayData()).write_files);
    machine.write("/usr/local/bin/k3s", k3sBinary("v1"), "0755");
    const verify = async () => {
      const { code, stdout, stderr } = await machine.run("systemd-analyze verify --man=no /etc/systemd/system/*");
      return { code, said: stdout + stderr };
    };
    expect(await verify()).to.deep.equal({ code: 0, said: "" });
    const unit = "/etc/systemd/system/k3s.service";
    machine.write(unit, machine.read(unit).replace("KillMode", "KilMode"));
    expect((await verify()).said).to.include("KilMode");
  });
});

describe("what k3s is started with", () => {
  afterEach(closeNamespaces);

  const everySetting = {
    "kubelet-arg": ["max-pods=200"],
    "kube-proxy-arg": ["v=2"],
    debug: true,
    "kube-apiserver-arg": ["v=2"],
    "kube-controller-manager-arg": ["v=2"],
    "kube-scheduler-arg": ["v=2"],
    "etcd-arg": ["log-level=warn"],
    "etcd-expose-metrics": true,
    "etcd-snapshot-compress": true,
    "etcd-snapshot-retention": 9,
    "etcd-snapshot-schedule-cron": "0 */6 * * *",
    "tls-san": ["no"],
    "disable-default-registry-endpoint": true,
    "nonroot-devices": true,
    "pause-image": "registry.example.com/pause:1",
    "prefer-bundled-bin": true,
    "helm-job-image": "registry.example.com/helm:1",
    "supervisor-metrics": true,
    "system-default-registry": "registry.example.com",
  } satisfies Record<SettableKey, unknown>;

  const types: Record<string, z.ZodType> = {
    string: z.string(),
    "string[]": z.union([z.string(), z.array(z.string())]),
    bool: z.boolean(),
    int: z.int(),
  };

  function unknownKeys(role: "server" | "agent", config: Record<string, unknown>): string[] {
    const table = z.record(z.string(), z.string());
    const reference: unknown = JSON.parse(readFileSync(referencePath("k3s-flags.json"), "utf8"));
    const flags = z.object({ server: table, agent: table }).parse(reference)[role];
    return Object.keys(config).filter((key) => !types[flags[key] ?? ""]?.safeParse(config[key]).success);
  }

  withUnpublished("k3s-flags.json", () => {
    for (const kind of KINDS) {
      it(`holds only flags of the right type for the ${kind}, with every setting in use`, async () => {
        const { machine } = await Site.booted(await userDataOf(kind, { k3s: everySetting }));
        const { role, version, ...config } = machine.k3s() ?? {};
        expect(version).to.be.a("string");
        expect(config).to.include.keys("token", "node-ip", "debug");
        const spoilt = { ...config, "node-nmae": "a", "lb-server-port": "1" };
        expect(unknownKeys(z.enum(["server", "agent"]).parse(role), spoilt)).to.eql(["node-nmae", "lb-server-port"]);
      });
    }
  });
});
