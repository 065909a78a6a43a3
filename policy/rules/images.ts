import type { ResourceValidationArgs, ResourceValidationPolicy, StackValidationPolicy } from "@pulumi/policy";
import { z } from "zod";
import { commandLine } from "../../config/environment/invocation";
import { addOnsOutput, imagesOfAll } from "../../plan/services/add-ons-output";
import { kindOf, outputOf } from "./resources";

const DIGEST = /@sha256:[0-9a-f]{64}$/;
/** Upstream's manifest names its images by tag, and is itself pinned by checksum. */
const IN_LONGHORN_MANIFEST = "clawfleet:index:Longhorn$kubernetes:yaml:ConfigFile$";

/** ClawManager starts the images that such variables name. */
const IMAGE_VARIABLE = /_IMAGE$/;

// A value is not parsed unless it names an image, since reading one that a preview does not know yet throws.
const variable = z.custom<{ name: string; value?: string }>();
const containers = z.array(z.object({ image: z.string(), env: z.array(variable).default([]) })).default([]);
const workload = z.object({ template: z.object({ spec: z.object({ containers, initContainers: containers }) }) });
const cronJob = z.object({ jobTemplate: z.object({ spec: z.unknown() }) });
const runtime = z.object({ labels: z.object({ "clawmanager.io/runtime-type": z.string() }) });

function imagesOf(resource: ResourceValidationArgs): string[] {
  const { props, urn } = resource;
  switch (kindOf(resource)) {
    case "Hosts":
      return [z.string().parse(props.image)];
    case "RuntimeImage":
      return [z.string().parse(props.released)];
    case "Deployment":
    case "DaemonSet":
    case "StatefulSet":
    case "Job":
      // A runtime's image comes from its RuntimeImage: unknown in a preview, or the choice of an admin in the app.
      return urn.includes(IN_LONGHORN_MANIFEST) || runtime.safeParse(props.metadata).success ? [] : inPods(props.spec);
    case "CronJob":
      return inPods(cronJob.parse(props.spec).jobTemplate.spec);
    default:
      return [];
  }
}

function inPods(spec: unknown): string[] {
  const pod = workload.parse(spec).template.spec;
  return [...pod.initContainers, ...pod.containers].flatMap(({ image, env }) => [
    image,
    ...env.flatMap((one) => (IMAGE_VARIABLE.test(one.name) && one.value ? one.value : [])),
  ]);
}

export const imagesByDigest: ResourceValidationPolicy & StackValidationPolicy = {
  name: "images-by-digest",
  description: "Images are named by digest, so that a moved tag changes nothing.",
  validateResource(resource, report) {
    for (const image of new Set(imagesOf(resource))) {
      if (!DIGEST.test(image)) report(`${image} has no digest; run \`${commandLine("pin")}\` for this stack.`);
    }
  },
  // Only the output knows an image's key, and the images that an add-on leaves to a chart or an operator to start.
  validateStack(stack, report) {
    const images = Object.entries(imagesOfAll(addOnsOutput.parse(outputOf(stack, "addOns"))));
    const keys = images.filter(([, image]) => !DIGEST.test(image)).map(([key]) => key);
    if (keys.length > 0)
      report(`There is no digest in ${keys.join(", ")}; run \`${commandLine("pin")}\` for this stack.`);
  },
};
