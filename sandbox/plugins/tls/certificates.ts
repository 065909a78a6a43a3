// Requests and certificates, with the extensions that the official provider writes.
import { createHash, createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type * as X509 from "@peculiar/x509";
import { z } from "zod";
import { signerOf } from "../../system/signing";
import type { Props } from "../protocol/serve";

const HOUR_MS = 3_600_000;

/** Loaded late, because most runs make no certificate. */
const library = () => import("@peculiar/x509");

/** Whom a certificate or a request names. */
export const identitySchema = z.strictObject({
  privateKeyPem: z.string(),
  dnsNames: z.array(z.string()).optional(),
  ipAddresses: z.array(z.string().refine(isIP, "is not an IP address")).optional(),
  subject: z.strictObject({ commonName: z.string(), organization: z.string().optional() }),
});

/** What a certificate may be used for, and how long. */
export const termsSchema = z.strictObject({
  allowedUses: z.array(z.enum(["digital_signature", "cert_signing", "server_auth", "client_auth"])),
  validityPeriodHours: z.int().min(0),
  earlyRenewalHours: z.int().min(0),
  isCaCertificate: z.boolean(),
});
type Terms = z.output<typeof termsSchema>;

export const dueForRenewal = (state: Props): boolean =>
  Date.parse(String(state.validityEndTime)) - Number(state.earlyRenewalHours) * HOUR_MS <= Date.now();

export async function makeRequest(identity: z.output<typeof identitySchema>) {
  const x509 = await library();
  const { privateKeyPem, subject, dnsNames = [], ipAddresses = [] } = identity;
  const { signingAlgorithm, ...keys } = await signerOf(privateKeyPem);
  const names = [
    ...dnsNames.map((value) => ({ type: "dns" as const, value })),
    ...ipAddresses.map((value) => ({ type: "ip" as const, value })),
  ];
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: [...(subject.organization ? [{ O: [subject.organization] }] : []), { CN: [subject.commonName] }],
    extensions: names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : [],
    keys,
    signingAlgorithm,
  });
  const id = createHash("sha1").update(Buffer.from(request.rawData)).digest("hex");
  return { id, certRequestPem: `${request.toString("pem")}\n` };
}

function usageExtensions(x509: typeof X509, { allowedUses, isCaCertificate }: Terms): X509.Extension[] {
  const ifAllowed = <T>(use: Terms["allowedUses"][number], value: T) => (allowedUses.includes(use) ? [value] : []);
  const usages = [
    ...ifAllowed<number>("digital_signature", x509.KeyUsageFlags.digitalSignature),
    ...ifAllowed<number>("cert_signing", x509.KeyUsageFlags.keyCertSign),
  ].reduce((all, flag) => all | flag, 0);
  const extended = [
    ...ifAllowed("server_auth", x509.ExtendedKeyUsage.serverAuth),
    ...ifAllowed("client_auth", x509.ExtendedKeyUsage.clientAuth),
  ];
  return [
    // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- the library takes its flags combined
    ...(usages === 0 ? [] : [new x509.KeyUsagesExtension(usages, true)]),
    ...(extended.length === 0 ? [] : [new x509.ExtendedKeyUsageExtension(extended)]),
    new x509.BasicConstraintsExtension(isCaCertificate, undefined, true),
  ];
}

/** Without `caCertPem` the certificate is its own issuer. */
export async function signRequest(terms: Terms, requestPem: string, keyPem: string, caCertPem?: string) {
  if (caCertPem !== undefined && !new X509Certificate(caCertPem).checkPrivateKey(createPrivateKey(keyPem))) {
    throw new Error("caPrivateKeyPem is not the key of caCertPem");
  }
  const x509 = await library();
  const request = new x509.Pkcs10CertificateRequest(requestPem);
  const ca = caCertPem === undefined ? undefined : new x509.X509Certificate(caCertPem);
  const caKeyId = ca?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const { privateKey, signingAlgorithm } = await signerOf(keyPem);
  const notBefore = new Date();
  const notAfter = new Date(notBefore.getTime() + terms.validityPeriodHours * HOUR_MS);

  const certificate = await x509.X509CertificateGenerator.create({
    subject: request.subjectName,
    issuer: (ca ?? request).subjectName,
    publicKey: request.publicKey,
    signingKey: privateKey,
    signingAlgorithm,
    notBefore,
    notAfter,
    extensions: [
      ...usageExtensions(x509, terms),
      ...(terms.isCaCertificate ? [await x509.SubjectKeyIdentifierExtension.create(request.publicKey)] : []),
      ...(caKeyId ? [new x509.AuthorityKeyIdentifierExtension(caKeyId)] : []),
      ...request.extensions.filter((extension) => extension instanceof x509.SubjectAlternativeNameExtension),
    ],
  });
  return {
    id: BigInt(`0x${certificate.serialNumber}`).toString(),
    certPem: `${certificate.toString("pem")}\n`,
    validityStartTime: notBefore.toISOString(),
    validityEndTime: notAfter.toISOString(),
  };
}
