/** Finds out when each certificate ends. */
import { X509Certificate } from "node:crypto";
import { z } from "zod";
import { ifExists, type Kube } from "../../operations/kubernetes/client";
import { EDGE } from "../../plan/names/edge";
import type { CertificateFacts } from "./facts";

const OWN_SECRET = "edge-tls";
const ACME_SECRET = "lets-encrypt-tls";

const decode = (base64 = "") => Buffer.from(base64, "base64");

/** Of a chain, the first. */
export function expiryOf(name: string, certificate: string | Buffer): CertificateFacts {
  try {
    return { name, state: "issued", notAfter: new Date(new X509Certificate(certificate).validTo).toISOString() };
  } catch {
    return { name, state: "unreadable" };
  }
}

export function kubeconfigCertificates({ config }: Kube): CertificateFacts[] {
  return [
    expiryOf("kubeconfig", decode(config.getCurrentUser()?.certData)),
    expiryOf("cluster CA", decode(config.getCurrentCluster()?.caData)),
  ];
}

async function isRequested(kube: Kube, secretName: string): Promise<boolean> {
  const where = { group: "cert-manager.io", version: "v1", plural: "certificates", namespace: EDGE.namespace };
  const reply: unknown = await ifExists(kube.custom.listNamespacedCustomObject(where));
  const list = z.object({ items: z.array(z.object({ spec: z.object({ secretName: z.string() }) })) });
  return list.parse(reply ?? { items: [] }).items.some(({ spec }) => spec.secretName === secretName);
}

export async function edgeCertificates(kube: Kube): Promise<CertificateFacts[]> {
  const read = async (name: string, otherwise: "missing" | "pending"): Promise<CertificateFacts> => {
    const secret = await ifExists(kube.core.readNamespacedSecret({ namespace: EDGE.namespace, name }));
    return secret ? expiryOf(name, decode(secret.data?.["tls.crt"])) : { name, state: otherwise };
  };
  const own = await read(OWN_SECRET, "missing");
  // cert-manager leaves the Secret behind when Let's Encrypt is switched off, and then nothing serves or renews it.
  return (await isRequested(kube, ACME_SECRET)) ? [own, await read(ACME_SECRET, "pending")] : [own];
}
