/** Hetzner's CSI driver, and which claims get a Hetzner Volume from it in place of a Longhorn volume. */
import { defaulted, eachOf, flag, list, matching, oneOf, section, word } from "../values";
import { rule, type Rule } from "./rule";

/** The claims that only one pod writes to, by their keys under `storage.volumes` and `workloads`. */
export const CSI_VOLUMES = ["mysql", "objectStore", "redis", "teamRedis"] as const;
export type CsiVolume = (typeof CSI_VOLUMES)[number];

/** The sizes that a Hetzner Volume can have. What Hetzner calls a GB is a GiB. */
export const VOLUME_GB = { min: 10, max: 10_240 };

/** The images in the driver's own manifest at v2.22.1, which supports Kubernetes 1.33 to 1.36. */
export const CSI_IMAGES = {
  driver: "docker.io/hetznercloud/hcloud-csi-driver:v2.22.1",
  provisioner: "registry.k8s.io/sig-storage/csi-provisioner:v6.2.0",
  attacher: "registry.k8s.io/sig-storage/csi-attacher:v4.11.0",
  resizer: "registry.k8s.io/sig-storage/csi-resizer:v2.1.0",
  registrar: "registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.16.0",
  liveness: "registry.k8s.io/sig-storage/livenessprobe:v2.18.0",
};
export type CsiImages = typeof CSI_IMAGES;

const PINNED = /^[a-z0-9][\w.:/-]*(:(?!latest$)\w[\w.-]*|@sha256:[0-9a-f]{64})$/;

export const csi = section({
  volumes: list(oneOf("a single-writer volume", CSI_VOLUMES))
    .default([])
    .describe("The claims that get a Hetzner Volume: any of mysql, objectStore, redis and teamRedis."),
  token: matching(/^\S{64}$/, "but must be the 64 characters of a Read & Write API token of this Hetzner project")
    .optional()
    .describe("The driver's own API token, in place of hcloud:token."),
  location: word(/^[a-z]+\d*$/, "but must be a location such as fsn1")
    .optional()
    .describe("Where the volumes are, by default the first location in which all their workloads can run."),
  withoutBackups: flag.default(false).describe("Allows claims here that no backup covers although backups is set."),
  images: defaulted(
    eachOf(Object.keys(CSI_IMAGES) as (keyof CsiImages)[], (name) =>
      matching(PINNED, `but must be an image with a version or digest, such as ${CSI_IMAGES[name]}`)
        .default(CSI_IMAGES[name])
        .describe(`The image of the ${name} container.`),
    ),
  ).describe("The images of the driver and its sidecars."),
})
  .optional()
  .describe("Installs Hetzner's CSI driver, with the class hcloud-volumes.");

const volumesCanExist = rule(["csi", "storage", "objectStorage"], function* ({ csi, storage, objectStorage }) {
  for (const name of new Set(csi?.volumes)) {
    if (name === "objectStore" && objectStorage) {
      const fix = "but with objectStorage there is no built-in store; take objectStore off the list";
      yield { key: "csi.volumes", value: csi?.volumes, fix };
    } else if (storage.volumes[name] > VOLUME_GB.max) {
      const fix = `but a Hetzner Volume holds at most ${VOLUME_GB.max}Gi; make it smaller`;
      yield { key: `storage.volumes.${name}`, value: `${storage.volumes[name]}Gi`, fix };
    }
  }
});

const backupsCoverThem = rule(["csi", "backups"], function* ({ csi, backups }) {
  // MySQL is left out, because its dumps back it up.
  const bare = [...new Set(csi?.volumes)].filter((name) => name !== "mysql");
  if (!csi || !backups || csi.withoutBackups || bare.length === 0) return;
  const fix =
    `but only Longhorn's volumes are backed up, so a restore would lack ${bare.join(", ")}; ` +
    "list only mysql, which is dumped, or set csi.withoutBackups to true";
  yield { key: "csi.volumes", value: csi.volumes, fix };
});

const nothingStaysPlain = rule(["csi", "storage"], function* ({ csi, storage }) {
  if (!storage.encrypted || !csi?.volumes.length) return;
  const fix = "but storage.encrypted covers only Longhorn's volumes, and these would be plain; remove one of the two";
  yield { key: "csi.volumes", value: csi.volumes, fix };
});

export const CSI_RULES: Rule[] = [volumesCanExist, backupsCoverThem, nothingStaysPlain];
