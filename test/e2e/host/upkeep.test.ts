import { expect } from "chai";
import { issue, newAuthority } from "../../../sandbox/cluster/model/pki";
import { userDataOf } from "./fleet";
import { Machine } from "./machine";
import { closeNamespaces, succeeded } from "./namespace";

const K3S = "/var/lib/rancher/k3s";

describe("the certificate timer", () => {
  afterEach(closeNamespaces);

  /** What the timer does on a node whose certificates have 200 days left, except for these. */
  async function actions(daysLeft: Record<string, number>, reboots: boolean): Promise<string[]> {
    const machine = await Machine.create(await userDataOf("joiner", { reboots: { enabled: reboots } }));
    const authority = await newAuthority("k3s");
    const all = { "agent/client-kubelet.crt": 200, "server/tls/client-admin.crt": 200, ...daysLeft };
    for (const [name, days] of Object.entries(all)) {
      const { cert } = await issue(authority, { subject: "CN=leaf", usage: "clientAuth", days });
      machine.write(`${K3S}/${name}`, cert + authority.cert);
    }
    succeeded(await machine.start("clawfleet-certificates.service"));
    return [...machine.takeCalls(), ...(machine.has("/run/reboot-required") ? ["reboot"] : [])];
  }

  const restart = ["systemctl try-restart --no-block k3s.service"];
  const cases: [string, Record<string, number>, boolean, string[]][] = [
    ["does nothing with 200 days left", {}, false, []],
    ["asks for a reboot with 50 days left", { "server/tls/etcd/client.crt": 50 }, true, ["reboot"]],
    ["restarts k3s with 50 days left if nothing reboots", { "server/tls/client-admin.crt": 50 }, false, restart],
    ["restarts k3s with 20 days left", { "agent/serving-kubelet.crt": 20 }, true, restart],
    ["sees the scheduler's own folder", { "server/tls/kube-scheduler/kube-scheduler.crt": 20 }, true, restart],
    [
      "passes over what no restart renews",
      { "server/tls/client-ca.crt": 20, "server/tls/client-ca.nochain.crt": 20, "agent/containerd/a/b.crt": 20 },
      true,
      [],
    ],
  ];
  for (const [name, daysLeft, reboots, expected] of cases) {
    it(name, async () => expect(await actions(daysLeft, reboots)).to.deep.equal(expected));
  }
});

describe("a node's security updates", () => {
  afterEach(closeNamespaces);

  it("are on whatever the image says, and never reboot it", async () => {
    const machine = await Machine.create(await userDataOf("agent"));
    const image = 'APT::Periodic::Enable "0";\nUnattended-Upgrade::Automatic-Reboot "true";\n';
    machine.write("/etc/apt/apt.conf.d/99image", image);
    expect(succeeded(await machine.run("apt-config dump")).stdout.split("\n")).to.include.members([
      'APT::Periodic::Enable "1";',
      'APT::Periodic::Update-Package-Lists "1";',
      'APT::Periodic::Unattended-Upgrade "1";',
      'Unattended-Upgrade::Automatic-Reboot "false";',
    ]);
  });

  it("add k3s and iscsid to the services that needrestart leaves alone", async () => {
    const machine = await Machine.create(await userDataOf("agent"));
    machine.write(
      "/tmp/spared.pl",
      String.raw`
        our %nrconf = (override_rc => { qr(^dbus) => 0 });
        do "/etc/needrestart/conf.d/clawfleet.conf";
        die $@ if $@;
        my $rules = $nrconf{override_rc};
        for my $unit (@ARGV) { print "$unit " if grep { $unit =~ $_ && !$rules->{$_} } keys %$rules }`,
    );
    const { stdout } = succeeded(await machine.run("perl /tmp/spared.pl {k3s,iscsid,dbus,ssh}.service"));
    expect(stdout).to.equal("k3s.service iscsid.service dbus.service ");
  });
});
