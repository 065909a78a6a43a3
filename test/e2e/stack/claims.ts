import { expect } from "chai";
import { eventually, type Stack } from "./harness";

/** Makes a claim and its namespace, as ClawManager does for a user. */
export async function addUserClaim(stack: Stack, user: number, name: string, storageClassName = "longhorn") {
  const namespace = `clawmanager-user-${user}`;
  const labels = { app: "clawreef", "managed-by": "clawreef" };
  const accessModes = [storageClassName === "longhorn-rwx" ? "ReadWriteMany" : "ReadWriteOnce"];
  const spec = { accessModes, storageClassName, resources: { requests: { storage: "2Gi" } } };
  const items = [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace, labels } },
    { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name, namespace, labels }, spec },
  ];
  await stack.kubectl("apply", "-f", stack.file("claim.json", { apiVersion: "v1", kind: "List", items }));
  await eventually(async () =>
    expect(await stack.kubectl("get", "pvc", name, "-n", namespace, "-o", "jsonpath={.status.phase}")).to.equal(
      "Bound",
    ),
  );
}
