/** Applies Longhorn's manifest, which this repository does not contain. */
import { readFileSync } from "node:fs";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { parse } from "yaml";
import type { Scope } from "../kubernetes/scope";
import { configure, type ManifestObject, type Settings } from "./transform";

/** @param id begins with an object's API version and kind, as a ConfigFile's keys do */
const isWorkload = (id: string): boolean => /^apps\/v1\/(DaemonSet|Deployment)(::|$)/.test(id);

/** The resources of the manifest. Depend on these, since a dependency on the ConfigFile itself waits for nothing. */
interface Applied {
  objects: pulumi.Output<pulumi.Resource[]>;
  /** All objects but the workloads. */
  definitions: pulumi.Output<pulumi.Resource[]>;
}

export function applyManifest(
  scope: Scope,
  file: string | Promise<string>,
  settings: Settings,
  dependsOn: pulumi.Resource[],
): Applied {
  if (typeof file !== "string") {
    // Unlike an output, a download is known in a preview too, so no resource is hidden from it.
    const applied = pulumi.output(file.then((path) => applyManifest(scope, path, settings, dependsOn)));
    return { objects: applied.objects, definitions: applied.definitions };
  }
  const options = scope.options({ dependsOn });
  const transform = (object: ManifestObject, childOpts: pulumi.CustomResourceOptions): void => {
    configure(object, settings);
    childOpts.deletedWith = options.deletedWith;
    // A new manager must not meet old CRDs, and workloads that wait for theirs could fill every slot.
    if (isWorkload(`${object.apiVersion}/${object.kind}`)) childOpts.dependsOn = definitions;
  };
  const args = { file, transformations: [transform] };
  const manifest = new k8s.yaml.ConfigFile(scope.name("manifest"), args, options);
  const objects = manifest.resources.apply((children) => Object.values(children));
  const definitions: Applied["definitions"] = manifest.resources.apply((children) =>
    Object.entries(children).flatMap(([id, child]) => (isWorkload(id) ? [] : [child])),
  );
  return { objects, definitions };
}

/** What the manager's pod needs on every node. The provider decodes the manifest too late to be of use for this. */
export function managerImages(manifest: string): string[] {
  // To parse the whole file would add a third of a second to every preview.
  const daemonSets = readFileSync(manifest, "utf8")
    .split(/^---.*$/m)
    .filter((document) => /^kind: DaemonSet\s*$/m.test(document))
    .map((document) => parse(document) as ManifestObject);
  const containers = daemonSets.flatMap(({ spec }) => spec?.template?.spec.containers ?? []);
  return [...new Set(containers.map(({ image }) => image))];
}
