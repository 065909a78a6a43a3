/** Kubernetes objects, from a reference file or from the program. */
import { readFileSync } from "node:fs";
import { parseAllDocuments } from "yaml";
import type { Declared } from "../../../cli/render/declare";
import { referencePath } from "../reference";

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; annotations?: Record<string, string> };
  [field: string]: unknown;
}

export const idOf = ({ kind, metadata }: KubeObject): string => `${kind}/${metadata.name}`;

export function referenceObjects(...file: string[]): KubeObject[] {
  const documents = parseAllDocuments(readFileSync(referencePath(...file), "utf8"), { version: "1.1" });
  return documents.map((document) => document.toJS() as KubeObject | null).filter((object) => object !== null);
}

export const declaredObjects = (declared: Declared[]): KubeObject[] =>
  declared.flatMap(({ type, inputs }) => (type.startsWith("kubernetes:") && inputs.kind ? [inputs as KubeObject] : []));

export function find(objects: KubeObject[], id: string): KubeObject {
  const found = objects.find((object) => idOf(object) === id);
  if (!found) throw new Error(`There is no ${id}`);
  return found;
}
