/** Finds out when each certificate ends. */
import { X509Certificate } from "node:crypto";
import { z } from "zod";
import { ifExists, type Kube } from "../../operations/kubernetes/client";
import { EDGE, TLS_SECRETS } from "../../plan/names/edge";
import type { ObservedCertificate } from "./observation";

const decode = (base64 = "") => Buffer.from(base64, "base64");

/** Given a chain, it reads the first certificate. */
export function expiryOf(name: string, certificate: string | Buffer): ObservedCertificate {
  try {
    return { name, state: "issued", notAfter: new Date(new X509Certificate(certificate).validTo).toISOString() };
  } catch {
    return { name, state: "unreadable" };
  }
}

export function kubeconfigCertificates({ config }: Kube): ObservedCertificate[] {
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

export async function edgeCertificates(kube: Kube): Promise<ObservedCertificate[]> {
  const read = async (name: string, otherwise: "missing" | "pending"): Promise<ObservedCertificate> => {
    const secret = await ifExists(kube.core.readNamespacedSecret({ namespace: EDGE.namespace, name }));
    return secret ? expiryOf(name, decode(secret.data?.["tls.crt"])) : { name, state: otherwise };
  };
  const own = await read(TLS_SECRETS.own, "missing");
  // cert-manager leaves the Secret behind when Let's Encrypt is switched off, and then nothing serves or renews it.
  return (await isRequested(kube, TLS_SECRETS.letsEncrypt))
    ? [own, await read(TLS_SECRETS.letsEncrypt, "pending")]
    : [own];
}
