// Signs a certificate with the extensions that the real provider writes.
import { randomBytes } from "node:crypto";
import * as x509 from "@peculiar/asn1-x509";
import { z } from "zod";
import type { Props } from "../protocol/serve";
import { extension } from "./identity";
import { toPem } from "./pem";
import { digest } from "./private-key";
import { toArrayBuffer, toDer, type Signer } from "./signer";

const HOUR_MS = 3_600_000;

const KEY_USAGES: Record<string, number> = {
  digital_signature: x509.KeyUsageFlags.digitalSignature,
  content_commitment: x509.KeyUsageFlags.nonRepudiation,
  key_encipherment: x509.KeyUsageFlags.keyEncipherment,
  data_encipherment: x509.KeyUsageFlags.dataEncipherment,
  key_agreement: x509.KeyUsageFlags.keyAgreement,
  cert_signing: x509.KeyUsageFlags.keyCertSign,
  crl_signing: x509.KeyUsageFlags.cRLSign,
  encipher_only: x509.KeyUsageFlags.encipherOnly,
  decipher_only: x509.KeyUsageFlags.decipherOnly,
};

const EXTENDED_USAGES: Record<string, string> = {
  any_extended: "2.5.29.37.0",
  server_auth: "1.3.6.1.5.5.7.3.1",
  client_auth: "1.3.6.1.5.5.7.3.2",
  code_signing: "1.3.6.1.5.5.7.3.3",
  email_protection: "1.3.6.1.5.5.7.3.4",
  ipsec_end_system: "1.3.6.1.5.5.7.3.5",
  ipsec_tunnel: "1.3.6.1.5.5.7.3.6",
  ipsec_user: "1.3.6.1.5.5.7.3.7",
  timestamping: "1.3.6.1.5.5.7.3.8",
  ocsp_signing: "1.3.6.1.5.5.7.3.9",
  microsoft_server_gated_crypto: "1.3.6.1.4.1.311.10.3.3",
  netscape_server_gated_crypto: "2.16.840.1.113730.4.1",
  microsoft_commercial_code_signing: "1.3.6.1.4.1.311.2.1.22",
  microsoft_kernel_code_signing: "1.3.6.1.4.1.311.61.1.1",
};

export const termsSchema = z.strictObject({
  allowedUses: z.array(z.enum([...Object.keys(KEY_USAGES), ...Object.keys(EXTENDED_USAGES)])),
  validityPeriodHours: z.int().min(0),
  earlyRenewalHours: z.int().min(0),
  isCaCertificate: z.boolean(),
  maxPathLength: z.int().optional(),
  setSubjectKeyId: z.boolean(),
});
type Terms = z.output<typeof termsSchema>;

export const DEFAULT_TERMS = { earlyRenewalHours: 0, isCaCertificate: false, setSubjectKeyId: false };

export const dueForRenewal = (state: Props): boolean =>
  Date.parse(String(state.validityEndTime)) - Number(state.earlyRenewalHours) * HOUR_MS <= Date.now();

export const keyIdOf = (key: x509.SubjectPublicKeyInfo): ArrayBuffer =>
  toArrayBuffer(digest("sha1", new Uint8Array(key.subjectPublicKey)));

interface Parties {
  subject: x509.Name;
  publicKey: x509.SubjectPublicKeyInfo;
  alternativeNames: x509.Extension[];
  issuer: x509.Name;
  authorityKeyId: ArrayBuffer | undefined;
  signer: Signer;
}

function extensions(terms: Terms, { subject, publicKey, authorityKeyId, alternativeNames }: Parties): x509.Extension[] {
  const usage = terms.allowedUses.reduce((flags, use) => flags | (KEY_USAGES[use] ?? 0), 0);
  const extended = terms.allowedUses.flatMap((use) => EXTENDED_USAGES[use] ?? []);
  const { isCaCertificate: cA, maxPathLength = -1 } = terms;
  const constraints = new x509.BasicConstraints({
    cA,
    ...(cA && maxPathLength >= 0 && { pathLenConstraint: maxPathLength }),
  });
  return [
    usage !== 0 && extension(x509.id_ce_keyUsage, new x509.KeyUsage(usage), true),
    extended.length > 0 && extension(x509.id_ce_extKeyUsage, new x509.ExtendedKeyUsage(extended)),
    extension(x509.id_ce_basicConstraints, constraints, true),
    (cA || terms.setSubjectKeyId) &&
      extension(x509.id_ce_subjectKeyIdentifier, new x509.SubjectKeyIdentifier(keyIdOf(publicKey))),
    authorityKeyId !== undefined &&
      extension(
        x509.id_ce_authorityKeyIdentifier,
        new x509.AuthorityKeyIdentifier({ keyIdentifier: new x509.KeyIdentifier(authorityKeyId) }),
      ),
    // RFC 5280 wants these critical when they are the only name.
    ...alternativeNames.map(
      ({ extnID, extnValue }) => new x509.Extension({ extnID, extnValue, critical: subject.length === 0 }),
    ),
  ].filter((entry) => entry !== false);
}

export function issue(terms: Terms, parties: Parties) {
  const { signer } = parties;
  // DER wants a serial number that is positive and has no leading zero.
  const serial = Buffer.concat([Buffer.of(0x40), randomBytes(15)]);
  const start = Date.now();
  const end = start + terms.validityPeriodHours * HOUR_MS;
  const wholeSeconds = (time: number) => new Date(time - (time % 1000));

  const tbsCertificate = new x509.TBSCertificate({
    version: x509.Version.v3,
    serialNumber: toArrayBuffer(serial),
    signature: signer.algorithm,
    issuer: parties.issuer,
    validity: new x509.Validity({ notBefore: wholeSeconds(start), notAfter: wholeSeconds(end) }),
    subject: parties.subject,
    subjectPublicKeyInfo: parties.publicKey,
    extensions: new x509.Extensions(extensions(terms, parties)),
  });
  const certificate = new x509.Certificate({
    tbsCertificate,
    signatureAlgorithm: signer.algorithm,
    signatureValue: signer.sign(tbsCertificate),
  });
  return {
    id: BigInt(`0x${serial.toString("hex")}`).toString(),
    certPem: toPem("CERTIFICATE", toDer(certificate)),
    validityStartTime: new Date(start).toISOString(),
    validityEndTime: new Date(end).toISOString(),
  };
}
