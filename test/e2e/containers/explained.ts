/** What only a real kubelet can show of `status` and of `up`'s warnings. */
import { expect } from "chai";
import type { Report } from "../../../cli/status/report";
import { connect } from "../../../operations/kubernetes/client";
import { getFromOwnCluster } from "../../../operations/live/get";
import { StuckPods } from "../../../operations/live/stuck-pods";
import type { Stack } from "../stack/harness";

export function itExplainsItself(stack: () => Stack, shell: () => string): void {
  it("has a status with the kubelet's measurements", async () => {
    // The sandbox's CSI driver measures no claim.
    const { cluster } = JSON.parse((await stack().npm("status", "--json")).stdout) as Report;
    const usage = cluster?.nodes[0]?.usage;
    expect(usage, usage?.unmeasured).to.have.keys("cpu", "memory", "disk");
    expect(usage?.memory.used).to.be.above(0);
  });

  it("reports a pod that fails with its events and its log, but not the secret that it printed", async () => {
    const { kubeconfig } = await stack().outputs();
    const stuck = new StuckPods(await getFromOwnCluster(kubeconfig), () => connect(kubeconfig), 0);
    const env = [{ name: "WORD", valueFrom: { secretKeyRef: { name: "leaky", key: "word" } } }];
    const container = { name: "main", image: shell(), command: ["sh", "-c", 'echo "denied for $WORD"; exit 3'], env };
    const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "leaky" } };
    const file = stack().file("leaky.json", { ...pod, spec: { restartPolicy: "Never", containers: [container] } });
    await stack().kubectl("create", "secret", "generic", "leaky", "--from-literal=word=open-sesame");
    await stack().kubectl("create", "-f", file);
    await stack().kubectl("wait", "pod/leaky", "--for=jsonpath={.status.phase}=Failed", "--timeout=120s");
    expect((await stuck.newsOf("default", Date.now())).join())
      .to.include("Pod default/leaky does not start: container main ended with Error (exit code 3)")
      .and.match(/Its last events:\n {2}\w+: /)
      .and.include("Its last log lines:\n  denied for [secret]\n");
    await stack().kubectl("delete", "pod/leaky", "secret/leaky");
  });
}
