// What a preview is compared with: the two upstream manifests, and nothing else.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

/** Nothing has to become ready, since only the preview is timed. */
function skipAwait({ metadata }: { metadata: { annotations?: Record<string, string> } }): void {
  metadata.annotations = { ...metadata.annotations, "pulumi.com/skipAwait": "true" };
}

for (const [name, file] of Object.entries(new pulumi.Config().requireObject<Record<string, string>>("manifests"))) {
  new k8s.yaml.ConfigFile(name, { file, transformations: [skipAwait] });
}
