/** What the kubelet makes of a declared container. */
import type { V1Container, V1PodSpec, V1PodTemplateSpec } from "@kubernetes/client-node";
import type { Declared } from "../../../../cli/render/declare";
import { ofKind } from "../../../support/stack";

export type Variables = Record<string, string>;

export function declaredObject(all: Declared[], kinds: string[], name: string): Declared["inputs"] {
  const found = kinds
    .flatMap((kind) => ofKind(all, kind))
    .find(({ inputs }) => (inputs.metadata as { name: string }).name === name);
  if (!found) throw new Error(`No ${kinds.join(" or ")} is named ${name}`);
  return found.inputs;
}

export function podOf(all: Declared[], workload: string): V1PodSpec {
  const { template } = declaredObject(all, ["Deployment", "Job"], workload).spec as { template: V1PodTemplateSpec };
  if (!template.spec) throw new Error(`${workload} has no pod`);
  return template.spec;
}

/** The workload's main container, unless another is named. */
export function containerOf(all: Declared[], workload: string, name?: string): V1Container {
  const { containers, initContainers = [] } = podOf(all, workload);
  const found = [...containers, ...initContainers].find((container) => container.name === (name ?? container.name));
  if (!found) throw new Error(`${workload} has no container ${name ?? ""}`);
  return found;
}

/** `$$` gives one `$`, and `$(NAME)` the variable if there is one. */
export const expand = (text: string, variables: Variables): string =>
  text.replace(/\$\$|\$\(([^)]*)\)/g, (match, name?: string) =>
    name === undefined ? "$" : (variables[name] ?? match),
  );

/** A value can refer only to the variables before it, and a Secret's is taken as it is. */
export function environmentOf({ env = [] }: V1Container, secret: (key: string) => string): Variables {
  const variables: Variables = {};
  for (const { name, value = "", valueFrom } of env) {
    const key = valueFrom?.secretKeyRef?.key;
    variables[name] = key === undefined ? expand(value, variables) : secret(key);
  }
  return variables;
}
