import { symlinkSync } from "node:fs";
import { expect } from "chai";
import { DEFAULT_IMAGES, DEFAULT_K3S } from "../../../config/schema/release";
import { file, type HostFile } from "../../../plan/boot/cloud-config";
import { bundleOf, SECRETS, sshKey, userDataOf } from "./fleet";
import type { Machine } from "./machine";
import { closeNamespaces, succeeded } from "./namespace";
import { k3sBinary, lastLine, NEXT_K3S, sha256, Site } from "./site";
import { BACKUP, fingerprint, INCOMING, update, withFiles } from "./updating";

const upgrade = { release: { k3s: NEXT_K3S } };
const behaving = (mood: string) => ({ k3s: { "kubelet-arg": [`stand-in=${mood}`] } });
const extraUnit = file("/etc/systemd/system/extra.timer", "[Timer]\n", "0644");

const PROOF_POD = "/var/lib/rancher/k3s/agent/pod-manifests/clawfleet-proof.json";

const leftovers = (machine: Machine) => [INCOMING, BACKUP, PROOF_POD, "/run/clawfleet-proof"].filter(machine.has);

describe("the update of a live host", () => {
  afterEach(closeNamespaces);

  it("changes and removes settings, SSH keys and files, with no download and no apt", async () => {
    const site = await Site.booted(await userDataOf("joiner", { access: { sshKeys: [sshKey(1)] } }));
    const { machine } = site;
    const [files, k3s] = [await fingerprint(machine), machine.k3s()];

    const settings = { k3s: { debug: true, "kubelet-arg": ["max-pods=200"] }, access: { sshKeys: [sshKey(2)] } };
    succeeded(await update(machine, withFiles(bundleOf("joiner", settings), extraUnit)));
    expect(machine.k3s()).to.include({ debug: true }).and.have.property("kubelet-arg").that.includes("max-pods=200");
    expect(machine.read("/etc/clawfleet/authorized_keys")).to.equal(`${sshKey(2)}\n`);
    expect([machine.mode("/etc/rancher/k3s/config.yaml"), machine.mode(extraUnit.path)]).to.eql(["0600", "0644"]);
    const calls = machine.takeCalls().join("\n");
    expect(calls).to.match(/daemon-reload.*modprobe.*reload-or-restart ssh.*restart --no-block k3s/s);
    expect(calls).not.to.include("apt-get");

    succeeded(await update(machine, bundleOf("joiner", { access: { sshKeys: [sshKey(1)] } })));
    expect(await fingerprint(machine)).to.deep.equal(files);
    expect(machine.k3s()).to.deep.equal(k3s);
    expect(machine.takeCalls()).to.include("systemctl disable --now extra.timer");
    expect([site.downloads, leftovers(machine)]).to.deep.equal([[], []]);
  });

  it("upgrades k3s, installs a missing package and removes a file of the first boot that the bundle lacks", async () => {
    const { machine } = await Site.booted(await userDataOf("founder"));
    const gone = "/etc/needrestart/conf.d/clawfleet.conf";
    const bundle = bundleOf("founder", upgrade)
      .filter(({ path }) => path !== gone)
      .map((one) => ({ ...one, content: one.content.replace(`${gone}\n`, "") }));
    machine.write("/run/test/packages", machine.read("/run/test/packages").replace("dmsetup\n", ""));
    const { stderr } = succeeded(await update(machine, bundle));
    expect(lastLine(stderr)).to.equal(`clawfleet: k3s ${NEXT_K3S} runs with the new files`);
    expect(machine.k3s()).to.include({ version: NEXT_K3S }).and.not.have.property("cluster-init");
    expect(machine.takeCalls().join("\n")).to.match(/^apt-get .* --no-install-recommends dmsetup$/m);
    expect(machine.has(gone)).to.equal(false);
  });

  it("touches nothing for a wrong checksum, bad host rules or half a bundle", async () => {
    const site = await Site.booted(await userDataOf("agent"));
    const { machine } = site;
    site.replace(NEXT_K3S, "k3s", `${k3sBinary(NEXT_K3S)}# changed\n`);
    const good = bundleOf("agent", { k3s: { debug: true } });
    const badRules = good.map((one) =>
      one.path.endsWith("addresses.nft") ? file(one.path, "define PODS = 1\n") : one,
    );
    const refusals: [HostFile[], string][] = [
      [bundleOf("agent", upgrade), "wrong checksum"],
      [bundleOf("agent", { release: { k3sSha256: { amd64: sha256("another build") } } }), "wrong checksum"],
      [badRules, "nftables refuses"],
      [good.filter(({ path }) => !path.endsWith("config.yaml")), "lacks /etc/rancher/k3s/config.yaml"],
    ];
    const files = await fingerprint(machine);
    for (const [bundle, reason] of refusals) {
      const { code, stderr } = await update(machine, bundle);
      expect(stderr).to.include(reason);
      expect(lastLine(stderr)).to.include("nothing was changed");
      expect([code, leftovers(machine), await fingerprint(machine)]).to.deep.equal([1, [], files]);
      expect(machine.takeCalls().join("\n")).not.to.include("systemctl");
    }
  });

  const failures = [
    { what: "exits at once", kind: "agent", mood: "crashing", reason: "unknown flag, with token: [token]" },
    { what: "exits soon after it is ready", kind: "agent", mood: "short-lived", reason: "has exited 5 times" },
    { what: "never gets ready", kind: "agent", mood: "hanging", reason: "not ready after 300 seconds" },
    { what: "runs without a ready API", kind: "joiner", mood: "unready", reason: "not ready after 300 seconds" },
  ] as const;
  for (const { what, kind, mood, reason } of failures) {
    it(`puts files and binary back when k3s ${what}`, async () => {
      const { machine } = await Site.booted(await userDataOf(kind));
      const [files, k3s] = [await fingerprint(machine), machine.k3s()];
      const bundle = withFiles(bundleOf(kind, { ...upgrade, ...behaving(mood) }), extraUnit);
      const { code, stderr } = await update(machine, bundle);
      expect(lastLine(stderr)).to.match(/rolled back because k3s .* did not come up .* runs as before/);
      expect(stderr)
        .to.include(reason)
        .and.not.include((await SECRETS).agentToken);
      expect([code, machine.k3s(), leftovers(machine)]).to.deep.equal([1, k3s, []]);
      expect(await fingerprint(machine)).to.deep.equal(files);
    });
  }

  it("keeps the new files once a new pod has started with them, and leaves no trace of that pod", async () => {
    const { machine } = await Site.booted(await userDataOf("agent"));
    succeeded(await update(machine, bundleOf("agent", { k3s: { debug: true } })));
    expect(machine.has("/run/test/pods") && machine.read("/run/test/pods")).to.include(DEFAULT_IMAGES.shell);
    expect(leftovers(machine)).to.deep.equal([]);
  });

  it("puts the files back when k3s is ready but starts no pod, whatever an earlier run has proved", async () => {
    const { machine } = await Site.booted(await userDataOf("agent"));
    const [files, k3s] = [await fingerprint(machine), machine.k3s()];
    // Killed with its pod's manifest in place, which the kubelet then runs.
    machine.inject("kill", "sleep 1");
    await update(machine, bundleOf("agent"));
    succeeded(await machine.run("sleep 1"));
    expect(leftovers(machine)).to.include(PROOF_POD);

    // Config refuses this flag, so it is written into the files.
    const broken = bundleOf("agent", { k3s: { "kubelet-arg": "v=2" } }).map((file) => ({
      ...file,
      content: file.content.replace("- v=2", "- resolv-conf=/nowhere"),
    }));
    const { code, stderr } = await update(machine, broken);
    expect(lastLine(stderr)).to.match(/rolled back because no new pod started .* runs as before/);
    expect([code, machine.k3s(), leftovers(machine)]).to.deep.equal([1, k3s, []]);
    expect(await fingerprint(machine)).to.deep.equal(files);
  });

  it("stops a second DHCP client that an earlier release left beside its own", async () => {
    const { machine } = await Site.booted(await userDataOf("agent"));
    machine.write("/etc/systemd/network/50-clawfleet-private.network", "[Network]\nDHCP=ipv4\n");
    succeeded(await update(machine, bundleOf("agent")));
    expect(machine.takeCalls()).to.include("systemctl mask --now hc-net-ifup@enp7s0.service");
  });

  it("rolls back when the host cannot be prepared, and says when the old k3s stays down too", async () => {
    const { machine } = await Site.booted(await userDataOf("agent"));
    machine.inject("fail", "modprobe");
    expect(lastLine((await update(machine, bundleOf("agent", upgrade))).stderr)).to.include("not be prepared");
    expect(machine.k3s()).to.include({ version: DEFAULT_K3S });

    machine.write("/etc/rancher/k3s/config.yaml.d/90-by-hand.yaml", "# stand-in=crashing\n");
    const { code, stderr } = await update(machine, bundleOf("agent"));
    expect(lastLine(stderr)).to.include("does not come up with the previous files either");
    expect(code).to.equal(1);
  });

  it("still has the first files to go back to after runs that were killed at each stage", async () => {
    const { machine } = await Site.booted(await userDataOf("agent"));
    const [files, k3s] = [await fingerprint(machine), machine.k3s()];
    symlinkSync("tools.sh", machine.at("/opt/stand-ins/sync"));
    const bad = bundleOf("agent", { ...upgrade, ...behaving("crashing") });
    // While saving, with everything installed, with the bad k3s started, and halfway back.
    for (const call of [`sync -f ${BACKUP}`, "systemctl daemon-reload", "journalctl", "systemctl disable"]) {
      machine.inject("kill", call);
      await update(machine, withFiles(bad, extraUnit));
      expect([machine.has("/run/test/kill"), machine.has(BACKUP)], call).to.deep.equal([false, true]);
    }
    expect(lastLine((await update(machine, bad)).stderr)).to.include("rolled back");
    expect([await fingerprint(machine), machine.k3s(), leftovers(machine)]).to.deep.equal([files, k3s, []]);
  });

  it("finishes an upgrade that was killed before the restart", async () => {
    const { machine } = await Site.booted(await userDataOf("joiner"));
    const bundle = bundleOf("joiner", upgrade);
    machine.inject("kill", "systemctl restart");
    await update(machine, bundle);
    expect(machine.k3s()).to.include({ version: DEFAULT_K3S });
    succeeded(await update(machine, bundle));
    expect(machine.k3s()).to.include({ version: NEXT_K3S });
    expect(leftovers(machine)).to.deep.equal([]);
  });
});
