import { createPrivateKey, generateKeyPairSync, randomBytes, webcrypto } from "node:crypto";
import { hoursIn } from "../../config/schema/operators";
import { keyGroup } from "../../plan/names/cluster";
import type { StepLogic } from "../base/step";

export interface Inputs {
  caCert: string;
  caKey: string;
  /** The name under which the API server knows the holder. */
  user: string;
  /** A time, or a span that begins now. */
  expiry: string;
  generation: number;
}

export interface Outputs {
  cert: string;
  key: string;
  /** The only group in the certificate. No other certificate has it. */
  group: string;
  expires: string;
}

const HOUR_MS = 3_600_000;
const ECDSA = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/**
 * Issues a person's key and certificate, anew whenever an input changes. The tls provider would not do: it takes no
 * date, and renews a certificate that has ended at the next `up`.
 */
export const operatorCertificate: StepLogic<Inputs, Outputs> = {
  async apply({ caCert, caKey, user, expiry }) {
    // It is slow to load, and previews never need it.
    const x509 = await import("@peculiar/x509");
    const now = Date.now();
    const hours = hoursIn(expiry);
    const notAfter = new Date(hours === undefined ? expiry : now + hours * HOUR_MS);
    const group = keyGroup(randomBytes(20).toString("hex"));
    const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: ECDSA.namedCurve });
    const signer = createPrivateKey(caKey).export({ type: "pkcs8", format: "der" });
    const certificate = await x509.X509CertificateGenerator.create({
      subject: [{ O: [group] }, { CN: [user] }],
      issuer: new x509.X509Certificate(caCert).subjectName,
      // This machine's clock may be ahead of the servers'.
      notBefore: new Date(Math.min(now, notAfter.getTime()) - HOUR_MS),
      notAfter,
      publicKey: publicKey.export({ type: "spki", format: "der" }),
      signingKey: await (webcrypto as Crypto).subtle.importKey("pkcs8", signer, ECDSA, false, ["sign"]),
      signingAlgorithm: ECDSA,
      extensions: [
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth]),
      ],
    });
    const key = privateKey.export({ type: "sec1", format: "pem" }).toString();
    return { cert: `${certificate.toString("pem")}\n`, key, group, expires: certificate.notAfter.toISOString() };
  },
};
