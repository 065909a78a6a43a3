/** What must hold of every deployed stack. */
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { V1ConfigMap, V1Secret } from "@kubernetes/client-node";
import { expect } from "chai";
import { unpacked } from "../../../sandbox/cluster/model/user-data";
import { AUTOSCALER } from "../../../plan/names/autoscaler";
import { APP, UP, type Stack } from "./harness";

export async function expectNoChanges(stack: Stack): Promise<void> {
  await stack.pulumi([...UP, "--expect-no-changes"]);
  await stack.pulumi(["refresh", "--yes", "--skip-preview"]);
  expect(await stack.preview()).to.deep.equal([]);
}

interface Exported {
  deployment: { resources: { type: string; outputs?: Record<string, { plaintext?: string } | undefined> }[] };
}

/** Every generated password and token, a line of every private key, and the Hetzner token. */
async function secretsOf(stack: Stack): Promise<string[]> {
  const { deployment } = JSON.parse(await stack.pulumi(["stack", "export", "--show-secrets"])) as Exported;
  const generated = deployment.resources.flatMap(({ type, outputs }) => {
    const isGenerated = /:(RandomPassword|PrivateKey|OperatorCertificate)$/.test(type);
    const value = isGenerated && (outputs?.result ?? outputs?.privateKeyPem ?? outputs?.key)?.plaintext;
    const text = value ? (JSON.parse(value) as string) : undefined;
    return text ? [text.split("\n")[1] ?? text] : [];
  });
  expect(generated).to.have.length.above(25);
  return [...generated, stack.hetzner.token];
}

/** The forms in which `secret` could stand in text: itself, or in base64 at each alignment. */
function spellings(secret: string): string[] {
  const encoded = [0, 1, 2].map((skip) => Buffer.from(secret.slice(skip)).toString("base64").slice(0, -4));
  return [secret, ...encoded];
}

export async function expectNoLeaks(stack: Stack, supplied: string[] = []): Promise<void> {
  const secrets = [...(await secretsOf(stack)), ...supplied];
  const found = (text: string) => secrets.filter((secret) => spellings(secret).some((form) => text.includes(form)));
  const stored = await stack.list<V1Secret>("secrets", APP);
  expect(found(JSON.stringify(stored)), "the search finds secrets where they are").to.have.length.above(10);

  const states = path.join(stack.sandbox.dir, "../state/.pulumi/stacks/clawfleet");
  const places = {
    "exported state": await stack.pulumi(["stack", "export"]),
    "state files": readdirSync(states)
      .map((file) => readFileSync(path.join(states, file), "utf8"))
      .join(),
    outputs: await stack.pulumi(["stack", "output", "--json"]),
    logs: stack.log,
    ConfigMaps: JSON.stringify(await stack.list<V1ConfigMap>("configmaps")),
    workloads: JSON.stringify(await stack.list("deployments,daemonsets,jobs,pods")),
  };
  for (const [place, text] of Object.entries(places)) expect(found(text), place).to.have.length(0);

  const all = await stack.list<V1Secret>("secrets");
  const inCluster = JSON.stringify(all.filter(({ metadata }) => metadata?.namespace !== AUTOSCALER.namespace));
  const userData = stack
    .servers()
    .map(({ user_data }) => unpacked(user_data))
    .join();
  for (const form of spellings(stack.hetzner.token)) expect((inCluster + userData).includes(form)).to.equal(false);
}
