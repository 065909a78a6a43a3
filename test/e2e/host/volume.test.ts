import { expect } from "chai";
import { bundleOf, userDataOf } from "./fleet";
import { type Machine, standIn } from "./machine";
import { closeNamespaces, succeeded } from "./namespace";
import { lastLine, Site } from "./site";
import { update } from "./updating";

const DATA = "/var/lib/longhorn";
// Agents come from the first pool by name. The second has room for the claims.
const settings = (gib: number) => ({
  nodePools: { a: { volume: `${gib}Gi` }, b: { count: 4, serverType: "cpx42" } },
});
const link = (id: number) => `/dev/disk/by-id/scsi-0HC_Volume_${id}`;

describe("a node's volume", () => {
  let machine: Machine;
  let devices: string[];
  const run = async (script: string) => succeeded(await machine.run(script)).stdout.trim();
  const sizeGib = async () => Number(await run(`df --block-size=1M --output=size ${DATA} | tail -n 1`)) / 1024;
  const restart = () => machine.run("systemctl start k3s.service");

  /** A sparse file behind a loop device. */
  async function attach(id: number): Promise<void> {
    const device = await run(`truncate -s 10G /tmp/${id}; losetup --find --show /tmp/${id}`);
    devices.push(device);
    await run(`ln -s ${device} ${link(id)}`);
  }

  beforeEach(async () => {
    ({ machine } = await Site.attached(await userDataOf("agent", settings(10))));
    devices = [];
    machine.write("/opt/stand-ins/resize2fs", standIn("resize2fs.sh"), "0755");
    await run(`mkdir -p /dev/disk/by-id; mknod /dev/loop-control c 10 237
      for n in {0..63}; do mknod /dev/loop$n b 7 $n; done`);
  });
  afterEach(async () => {
    for (const device of devices) await machine.run(`losetup --detach ${device}`);
    await closeNamespaces();
  });

  it("is waited for, formatted once, mounted at every start, and grown by an update", async () => {
    const early = await machine.start();
    expect([lastLine(early.stderr), machine.k3s()]).to.eql([
      "clawfleet: no Hetzner Volume for Longhorn is attached",
      undefined,
    ]);
    await attach(1);
    succeeded(await machine.start());
    expect(await sizeGib()).to.be.within(9.7, 10);
    machine.write(`${DATA}/replica`, "data");

    // As after a reboot, by which time a pod has a blank volume of its own.
    await run(`umount ${DATA}`);
    await attach(0);
    succeeded(await restart());
    expect(machine.read(`${DATA}/replica`)).to.equal("data");
    expect((await machine.run(`blkid -p ${link(0)}`)).code, "the other is left blank").to.equal(2);

    const refused = await update(machine, bundleOf("agent", settings(20)));
    expect(refused.stderr).to.include("has not grown to 20 GiB").and.include("rolled back");
    await run(`truncate -s 20G /tmp/1; losetup --set-capacity ${link(1)}`);
    succeeded(await update(machine, bundleOf("agent", settings(20))));
    expect(await sizeGib()).to.be.within(19.4, 20);
    expect(machine.read(`${DATA}/replica`)).to.equal("data");
  });

  it("keeps k3s down, and everyone off the root disk, while it is gone", async () => {
    await attach(1);
    succeeded(await machine.start());
    await run(`umount ${DATA}; rm ${link(1)}`);
    expect((await machine.run(`mkdir ${DATA}/replicas`)).stderr).to.include("Operation not permitted");
    await attach(2);
    expect([(await restart()).code, machine.k3s()]).to.deep.equal([1, undefined]);
    expect(lastLine(machine.read("/run/test/k3s.log"))).to.include(`${link(1)} is gone`);
  });

  it("is never made by formatting a disk that holds something", async () => {
    await attach(1);
    await run(`mkfs.ext4 -q -L theirs ${link(1)}`);
    expect((await machine.start()).code).to.equal(1);
    expect(await run(`blkid -p -s LABEL -o value ${link(1)}`)).to.equal("theirs");
  });
});
