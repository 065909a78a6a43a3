/** The namespaces of ClawManager's users, as the real API server and its controllers treat them. */
import type { V1Namespace, V1ResourceQuota } from "@kubernetes/client-node";
import { expect } from "chai";
import { APP, eventually, type Stack } from "./harness";

export const APP_ACCOUNT = `system:serviceaccount:${APP}:clawmanager-app`;

export const namespaceOf = (user: number): string => `clawmanager-user-${user}`;

export const upTo = (last: number): number[] => Array.from({ length: last }, (_, i) => i + 1);

/** The ids of the users whose namespace is marked as fenced. */
export async function preparedUsers(stack: Stack): Promise<number[]> {
  return (await stack.list<V1Namespace>("namespaces"))
    .flatMap(({ metadata }) => (metadata?.labels?.["clawfleet/tenant"] ? Number(metadata.labels["user-id"]) : []))
    .sort((a, b) => a - b);
}

export async function quotaOf(stack: Stack, user: number) {
  return (await stack.list<V1ResourceQuota>("resourcequotas", namespaceOf(user)))[0]?.spec?.hard;
}

/** Has the simulated Jobs that count the users find this id as the highest. */
export function haveUsersUpTo(stack: Stack, id: number): void {
  stack.cluster.runJobs(/^clawmanager-user-count/, () => Promise.resolve({ succeeded: true, message: String(id) }));
}

/** A Team's member, as ClawManager describes it. Its init container asks for no resources. */
export function teamMember(user: number, name: string, cpu = "50m") {
  const labels = { app: "clawreef", "instance-id": name };
  const size = { cpu, memory: "32Mi" };
  const image = "example.com/desktop:1";
  const spec = {
    initContainers: [{ name: "fix-volume-permissions-1", image }],
    containers: [{ name: "desktop", image, resources: { requests: size, limits: size } }],
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace: namespaceOf(user) },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

export async function expectRunning(stack: Stack, user: number, name: string): Promise<void> {
  const ready = ["get", "deployment", name, "-n", namespaceOf(user), "-o=jsonpath={.status.readyReplicas}"];
  await eventually(async () => expect(await stack.kubectl(...ready)).to.equal("1"));
}

/** The namespaces in which the app may get a Secret. */
export async function readableNamespaces(stack: Stack, candidates: string[]): Promise<string[]> {
  const answers = await Promise.all(
    candidates.map(async (namespace) => {
      const args = ["--as", APP_ACCOUNT, "get", "secret", "any", "-n", namespace];
      const { stderr } = await stack.sandbox.run("kubectl", args);
      expect(stderr).to.match(/\((Forbidden|NotFound)\)/);
      return stderr.includes("(NotFound)") ? [namespace] : [];
    }),
  );
  return answers.flat();
}
