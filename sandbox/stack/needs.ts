// What a stack file expects to exist outside its Hetzner project: a bucket, or a cluster.
import { randomUUID } from "node:crypto";
import { parseDocument } from "yaml";
import type { BareCluster } from "../cluster";
import { configOf, isNull, type StackFile } from "./file";

type Section = Record<string, unknown>;

/** The program's sections of one name, by config key. Pulumi has three spellings of a project's key. */
function sections(config: Section, project: string, name: string): [string, Section][] {
  return Object.entries(config).flatMap(([key, given]): [string, Section][] => {
    if (![name, `${project}:${name}`, `${project}:config:${name}`].includes(key)) return [];
    // `pulumi config set` without --path stores an object as JSON text.
    const value: unknown = typeof given === "string" ? parseDocument(given, { schema: "failsafe" }).toJS() : given;
    return value && typeof value === "object" ? [[key, value as Section]] : [];
  });
}

export const sectionOf = ({ document, project }: StackFile, name: string): Section | undefined =>
  sections(configOf(document), project, name)[0]?.[1];

/** One field of a section, if it is plain text. Judging the value is left to the program. */
export function configText(stack: StackFile, name: string, field: string): string | undefined {
  const value = sectionOf(stack, name)?.[field];
  return typeof value === "string" && !isNull(value) ? value.trim() : undefined;
}

const WITH_BUCKETS = ["backups", "restore", "objectStorage"];

/** The stack with all its buckets at this endpoint. */
export function withBucketsAt(stack: StackFile, endpoint: string): StackFile {
  const document = stack.document.clone();
  for (const [key, section] of WITH_BUCKETS.flatMap((name) => sections(configOf(document), stack.project, name))) {
    if (section.endpoint) document.setIn(["config", key], document.createNode({ ...section, endpoint }));
  }
  return { ...stack, document };
}

/** The buckets and accounts in a config whose secrets are in the clear. `restore` takes what it lacks from `backups`. */
export function bucketsOf(
  config: Section,
  project: string,
): Partial<Record<"bucket" | "accessKey" | "secretKey", string>>[] {
  const [backups, restore, objectStorage] = WITH_BUCKETS.map((name) => sections(config, project, name)[0]?.[1]);
  const text = (value: unknown) => (typeof value === "string" ? value.trim() : undefined);
  return [backups, restore && { ...backups, ...restore }, objectStorage].flatMap((section) =>
    section
      ? { bucket: text(section.bucket), accessKey: text(section.accessKey), secretKey: text(section.secretKey) }
      : [],
  );
}

const clusterSections = ({ document, project }: StackFile) =>
  sections(configOf(document), project, "cluster").filter(([, section]) => !isNull(section.kubeconfig ?? null));

export const namesCluster = (stack: StackFile): boolean => clusterSections(stack).length > 0;

/** The stack with a simulated cluster in place of its own: a path for a path, and a secret text for anything else. */
export function withCluster(stack: StackFile, bare: BareCluster): StackFile {
  const document = stack.document.clone();
  const placeholder = randomUUID();
  for (const [key, section] of clusterSections(stack)) {
    const isPath = typeof section.kubeconfig === "string" && !/[\n{]/.test(section.kubeconfig.trim());
    const kubeconfig = isPath ? bare.kubeconfigPath : { secure: placeholder };
    document.setIn(["config", key], document.createNode({ ...section, kubeconfig, context: undefined }));
  }
  return { ...stack, document, secrets: { ...stack.secrets, [placeholder]: bare.kubeconfig } };
}
