import { expect } from "chai";
import { bundleOf, userDataOf } from "./fleet";
import { until } from "./machine";
import { closeNamespaces, succeeded } from "./namespace";
import { lastLine, NEXT_K3S, Site } from "./site";
import { createPod, INCOMING } from "./updating";

describe("the hand-over from a busybox pod", () => {
  afterEach(closeNamespaces);

  it("passes on a failure, and leaves no bundle even if the update never starts", async () => {
    const { machine } = await Site.booted(await userDataOf("agent"));
    const run = await createPod(machine, "pod", bundleOf("agent", { k3s: { "kubelet-arg": "stand-in=crashing" } }));
    const { code, stderr } = await run();
    expect(lastLine(stderr)).to.include("the update was rolled back");
    expect(stderr.split("\n").at(-3)).to.include("unknown flag");
    expect(code).to.equal(1);

    machine.inject("fail", "systemd-run");
    expect([(await run()).code, machine.has(INCOMING)]).to.deep.equal([1, false]);
  });

  it("keeps a server that etcd has removed from joining again, and no other from restarting", async () => {
    const { machine } = await Site.booted(await userDataOf("joiner"));
    succeeded(await (await createPod(machine, "pod", bundleOf("joiner"), "stay-out.sh"))());
    expect(machine.takeCalls()).to.deep.equal(["systemctl daemon-reload"]);
    const { code, stderr } = await machine.run("systemd-analyze verify --man=no k3s.service");
    expect([code, stderr]).to.deep.equal([0, ""]);
    succeeded(await machine.run("systemctl start k3s.service"));

    machine.write("/var/lib/rancher/k3s/server/db/etcd/tombstone", "");
    expect([(await machine.run("systemctl start k3s.service")).code, machine.k3s()]).to.deep.equal([1, undefined]);
    // A reboot empties /run.
    machine.remove("/run/systemd/system");
    succeeded(await machine.run("systemctl start k3s.service"));
  });

  it("lets an update outlive its pod, and makes the next pod wait for it", async () => {
    const { machine } = await Site.booted(await userDataOf("joiner"));
    const release = { k3s: NEXT_K3S };
    const first = await createPod(machine, "first", bundleOf("joiner", { release }));
    const second = await createPod(machine, "second", bundleOf("joiner", { release, k3s: { debug: true } }));

    machine.inject("pause", "systemctl daemon-reload");
    const killed = first();
    await machine.paused();
    expect(machine.mode(INCOMING)).to.equal("0700");
    succeeded(await machine.run(`kill -KILL -- -${machine.read("/tmp/first/pid")}`));
    await killed;

    const waiting = second();
    const note = "/tmp/second/stderr";
    await until("the second pod waits", () => machine.has(note) && machine.read(note).includes("waiting"));
    expect(machine.read(`${INCOMING}/etc/rancher/k3s/config.yaml`)).not.to.include("debug");
    machine.resume();
    const { stderr } = succeeded(await waiting);
    expect(lastLine(stderr)).to.include("runs with the new files");
    expect(machine.takeCalls().filter((call) => call.startsWith("systemctl restart"))).to.have.length(2);
    expect(machine.k3s()).to.include({ version: NEXT_K3S, debug: true });
    const modes = ["/etc/rancher/k3s/config.yaml", "/usr/local/sbin/clawfleet-node.sh", "/etc"].map(machine.mode);
    expect([modes, machine.has(INCOMING)]).to.deep.equal([["0600", "0755", "0755"], false]);
  });
});
