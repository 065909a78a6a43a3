/** The settings of the autoscaler, which runs while a pool has `autoscale`. */
import { defaulted, integer, matching } from "../values";
import { autoscaledPools, POOL_KEYS } from "./pools";
import { image } from "./release";
import { rule, type Rule } from "./rule";

/** The autoscaler's minor is to be that of Kubernetes. */
export const AUTOSCALER_IMAGES = {
  autoscaler: "registry.k8s.io/autoscaling/cluster-autoscaler:v1.36.1",
  cleaner: "docker.io/library/node:24.11.1-alpine",
};

const imageOf = (name: keyof typeof AUTOSCALER_IMAGES) =>
  image(AUTOSCALER_IMAGES[name]).default(AUTOSCALER_IMAGES[name]);

export const autoscaler = defaulted({
  idleSeconds: integer(10, 86_400)
    .default(600)
    .describe("How long a node must be unneeded before its server is deleted."),
  token: matching(/^\S{64}$/, "but must be the 64 characters of a Read & Write API token of this Hetzner project")
    .optional()
    .describe("The autoscaler's own API token, in place of hcloud:token."),
  images: defaulted({
    autoscaler: imageOf("autoscaler").describe("The image of Kubernetes' cluster-autoscaler, 1.36 or later."),
    cleaner: imageOf("cleaner").describe("An image of Node.js, for the script that tidies up after deleted servers."),
  }).describe("The images of the autoscaler's pod."),
}).describe("The autoscaler, which runs only while a pool has autoscale.");

const imageLabelsServers = rule(["autoscaler"], function* ({ autoscaler: { images } }) {
  const minor = /:v1\.(\d+)\./.exec(images.autoscaler)?.[1];
  if (minor === undefined || Number(minor) >= 36) return;
  const fix = "but before v1.36.0 it does not label its servers, and they would outlive the stack; use a later one";
  yield { key: "autoscaler.images.autoscaler", value: images.autoscaler, fix };
});

const appCannotReadTokens = rule([...POOL_KEYS], function* (config) {
  const [pool] = autoscaledPools(config);
  if (!pool || !config.app.clusterAdmin) return;
  const fix =
    `but ${pool.key}.autoscale puts the Hetzner token and the join token into the cluster, where the app could then ` +
    "read them; remove one of the two";
  yield { key: "app.clusterAdmin", value: true, fix };
});

export const AUTOSCALER_RULES: Rule[] = [imageLabelsServers, appCannotReadTokens];
