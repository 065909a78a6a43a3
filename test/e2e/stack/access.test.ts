import { X509Certificate } from "node:crypto";
import type { V1Secret } from "@kubernetes/client-node";
import { expect } from "chai";
import { expectNoChanges } from "./expectations";
import { APP, eventually, Stack, useStack } from "./harness";

const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB";
const [OFFICE, HOME] = ["203.0.113.7", "198.51.100.9"];

describe("access to a stack", () => {
  const stack = useStack("dev", (first) => first.up({ "access.sshKeys": KEY }));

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
    await stack().up({ "access.gateway.serverType": "cpx12" });
    expect(stack().server("gateway").server_type.name).to.equal("cpx12");
    expect(stack().hetzner.requests.filter(({ path }) => /poweroff|change_type/.test(path))).to.deep.equal([]);
    expect(await reaches((await stack().outputs()).kubeconfig)).to.equal(true);
    expect(await stack().revisions()).to.deep.equal(before);
  });

  it("opens again, and drops its domain", async () => {
    await stack().up({ access: { sshKeys: KEY }, domain: undefined, dns: undefined });
    expect(await reaches((await stack().outputs()).kubeconfig)).to.equal(true);
    expect(stack().hetzner.project.rrsets.size).to.equal(0);
    await stack().expectFleet({ control: 1 });
  });

  it("shares its project and its SSH key with a second stack, which has its own S3 and starts behind a gateway", async () => {
    const before = stack().hetzner.inventory();
    const second = new Stack(stack().sandbox, await stack().sandbox.addStack(`${__dirname}/../../../Pulumi.dev.yaml`));
    await second.up({
      access: { sshKeys: KEY, apiCidrs: HOME },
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
    await second.destroy();
    expect(stack().hetzner.inventory()).to.deep.equal(before);
    expect(await reaches((await stack().outputs()).kubeconfig)).to.equal(true);
  });
});
