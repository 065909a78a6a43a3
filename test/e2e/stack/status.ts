/** `status` and the reboots, on a stack of one node that is up. They leave it as they found it. */
import { readFileSync, rmSync } from "node:fs";
import path from "node:path";
import type { V1DaemonSet } from "@kubernetes/client-node";
import { expect } from "chai";
import type { Report } from "../../../cli/status/report";
import { connect } from "../../../operations/kubernetes/client";
import { withLock } from "../../../operations/nodes/lock";
import { RELEASE_LOCK } from "../../../plan/live/reboots";
import { KURED, REBOOT_LOCK } from "../../../plan/names/reboots";
import { capture } from "../../../sandbox/system/process";
import { replace } from "../../model/clock";
import { APP, eventually, type Stack } from "./harness";

export function statusTests(stack: () => Stack): void {
  const client = () => connect(readFileSync(stack().cluster.kubeconfigPath, "utf8"));
  const kured = async () => (await stack().list<V1DaemonSet>("daemonsets", KURED.namespace))[0];
  const node = () => stack().server("control-1").name;

  /** Runs kured's command as it is deployed, with kured's rights, but on files of our own. @returns its exit code */
  async function mayReboot(isRequired: boolean): Promise<number> {
    const { args = [], env = [] } = (await kured())?.spec?.template.spec?.containers[0] ?? {};
    const { server = "", caData = "" } = (await client()).config.getCurrentCluster() ?? {};
    stack().file("ca.crt", atob(caData));
    const token = stack().file("token", await stack().kubectl("create", "token", KURED.name, "-n", KURED.namespace));
    const required = stack().file("reboot-required", "");
    if (!isRequired) rmSync(required);
    const command = (args.find((arg) => arg.startsWith("--reboot-sentinel-command=")) ?? "")
      .replace(/^[^=]*=/, "")
      .replace("/run/reboot-required", required)
      .replace("/run/secrets/kubernetes.io/serviceaccount", path.dirname(token));
    const { hostname, port } = new URL(server);
    const variables = {
      ...Object.fromEntries(env.map(({ name, value }) => [name, value ?? node()])),
      ...{ PATH: "/usr/bin:/bin", KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port },
    };
    const { code, stderr } = await capture("sh", ["-c", command], { env: variables });
    expect(stderr.replace(/^Looking at the stack .*\n/gm, "")).to.equal("");
    return code;
  }

  it("has a status that leads with the verdict, and shows requests where no kubelet measures", async () => {
    const { code, stdout } = await stack().npm("status");
    expect([code, stdout.split("\n").filter(({ length }) => length > 100)], stdout).to.deep.equal([0, []]);
    expect(stdout)
      .to.match(/^Healthy\. /)
      .and.match(/Ready +[█░]{8} +\d+%\*/)
      .and.match(/^reboots +ready$/m)
      .and.match(/room for \d+ more Lite instances/);
  });

  it("reboots only while every volume is whole, and status tells of one that never will be", async () => {
    const volume = await stack().kubectl("get", "pvc/redis-data", "-n", APP, "-o", "jsonpath={.spec.volumeName}");
    const want = (numberOfReplicas: number) =>
      stack().kubectl(
        "patch",
        "-n",
        "longhorn-system",
        `volumes.longhorn.io/${volume}`,
        "--type=merge",
        "-p",
        JSON.stringify({ spec: { numberOfReplicas } }),
      );
    expect([await mayReboot(false), await mayReboot(true)]).to.deep.equal([1, 0]);
    await want(2);
    expect(await mayReboot(true)).to.equal(1);
    const { warnings } = JSON.parse((await stack().npm("status", "--json")).stdout) as Report;
    expect(warnings.join()).to.match(
      /needed a security reboot .* because volume clawmanager-system\/redis-data lacks a replica/,
    );
    await want(1);
    await eventually(async () => expect(await mayReboot(true)).to.equal(0));
    await mayReboot(false);
  });

  it("reboots only while every node is Ready, but for autoscaled ones", async () => {
    const absent = { apiVersion: "v1", kind: "Node", metadata: { name: "absent" }, spec: { unschedulable: true } };
    await stack().kubectl("create", "-f", stack().file("node.json", absent));
    expect(await mayReboot(true)).to.equal(1);
    await stack().kubectl("label", "node/absent", "clawfleet/group=burst");
    expect(await mayReboot(true)).to.equal(0);
    await stack().kubectl("delete", "node/absent");
    // The DaemonSets have put pods there, which Kubernetes would collect only a minute later.
    await stack().kubectl("delete", "pods", "-A", "--field-selector=spec.nodeName=absent", "--force");
    await mayReboot(false);
  });

  it("has a step wait while kured holds its lock, and hold that lock while it works", async () => {
    const lock = async () => (await kured())?.metadata?.annotations?.[REBOOT_LOCK];
    const pods = async () => (await stack().pods(KURED.namespace)).filter(({ spec }) => spec?.nodeName === node());
    const before = await pods();
    expect(before).to.have.length(1);
    const held = JSON.stringify({ nodeID: node(), metadata: { unschedulable: false }, created: new Date(), TTL: 0 });
    await stack().kubectl("annotate", "-n", KURED.namespace, "ds/kured", `${REBOOT_LOCK}=${held}`);
    const said: unknown[] = [];
    const restore = replace(console, "error", (line: unknown) => void said.push(line));
    const working = withLock(await client(), "test", lock);
    await eventually(() => expect(said.join()).to.include(`Waiting until node ${node()} has rebooted`)).finally(
      restore,
    );
    expect(await lock()).to.equal(held);
    await stack().kubectl(...RELEASE_LOCK.split(" ").slice(1));
    expect(await working).to.include('"nodeID":"pulumi up"');
    expect([await lock(), await pods()]).to.deep.equal([undefined, before]);
  });
}
