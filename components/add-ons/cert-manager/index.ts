import type { AddOn } from "../contract";
import { NAMESPACE } from "./chart";

/** The chart chooses its images by its version, and sets no requests. */
const FROM_CHART = { kind: "Deployment" as const, imageKeys: [], requests: { cpuMilli: 0, memoryMib: 0 } };

/**
 * cert-manager, which gets the site's certificate from Let's Encrypt. It has no `install`: in deployed stacks its chart
 * is a child of Edge, so Edge calls `installCertManager`.
 */
export const certManager: AddOn = {
  key: "domain",
  namespace: NAMESPACE,
  isOn: ({ domain, tls, cluster }) => domain !== undefined && !tls.certificate && !cluster,
  workloads: () =>
    ["cert-manager", "cert-manager-cainjector", "cert-manager-webhook"].map((name) => ({ name, ...FROM_CHART })),
};
