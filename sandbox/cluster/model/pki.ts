import { createPrivateKey, generateKeyPairSync, createPublicKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";
import { signerOf } from "../../system/signing";

/** A certificate and its private key, in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

interface Request {
  subject: string;
  usage: "serverAuth" | "clientAuth";
  /** Host names and addresses. */
  names?: string[];
  days?: number;
  /** A key to certify again; by default a new one. */
  key?: string;
}

const dayMs = 86_400_000;

export function newKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return privateKey.export({ type: "sec1", format: "pem" }).toString();
}

export async function newAuthority(name: string): Promise<KeyPair> {
  const key = newKey();
  const usages = new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign);
  const extensions = [new x509.BasicConstraintsExtension(true, undefined, true), usages];
  return sign({ subject: `CN=${name}`, key, days: 3650, extensions }, `CN=${name}`, key);
}

export async function issue(authority: KeyPair, request: Request): Promise<KeyPair> {
  const { subject, usage, names = [], days = 365, key = newKey() } = request;
  const extensions: x509.Extension[] = [
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage[usage]]),
  ];
  const alternatives = names.map((value) => ({ type: isIP(value) ? ("ip" as const) : ("dns" as const), value }));
  if (names.length > 0) extensions.push(new x509.SubjectAlternativeNameExtension(alternatives));
  const issuer = new x509.X509Certificate(new X509Certificate(authority.cert).toString()).subjectName;
  return sign({ subject, key, days, extensions }, issuer, authority.key);
}

/** Why a pair cannot sign certificates, if it cannot. */
export function authorityProblem({ cert, key }: KeyPair): string | undefined {
  try {
    const certificate = new X509Certificate(cert);
    if (!certificate.ca) return "it is not a CA certificate";
    return certificate.checkPrivateKey(createPrivateKey(key)) ? undefined : "its key belongs to another certificate";
  } catch {
    return "it is not a certificate and an unencrypted key in PEM";
  }
}

async function sign(
  { subject, key, days, extensions }: { subject: string; key: string; days: number; extensions: x509.Extension[] },
  issuer: string | x509.Name,
  issuerKey: string,
): Promise<KeyPair> {
  const { privateKey, signingAlgorithm } = await signerOf(issuerKey);
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer,
    notBefore: new Date(Date.now() - 60_000),
    notAfter: new Date(Date.now() + days * dayMs),
    publicKey: createPublicKey(key).export({ type: "spki", format: "der" }),
    signingKey: privateKey,
    signingAlgorithm,
    extensions,
  });
  return { cert: `${certificate.toString("pem")}\n`, key };
}
