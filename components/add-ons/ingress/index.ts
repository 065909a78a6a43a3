import { INGRESS } from "../../../plan/names/edge";
import { planWorkloads } from "../../../plan/services/workloads";
import type { AddOn } from "../contract";

const IMAGE_KEY = "release.images.traefik";

/** The Traefik that serves the user's own Ingress objects. It has no `install`, since Edge declares it with the way there. */
export const ingress: AddOn = {
  key: "ingress.namespaces",
  namespace: INGRESS.namespace,
  isOn: (config) => config.ingress.namespaces.length > 0,
  images: ({ release }) => ({ [IMAGE_KEY]: release.images.traefik }),
  workloads(config) {
    const { replicas, cpuMilli, memoryMib } = planWorkloads(config).edge;
    const requests = { cpuMilli, memoryMib };
    return [{ kind: "Deployment", name: INGRESS.app, imageKeys: [IMAGE_KEY], requests, replicas }];
  },
};
