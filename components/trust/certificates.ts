import type * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";

export const HOURS_PER_YEAR = 8760;
/** Nothing renews a CA, so it has to outlast the stack. */
export const CA_HOURS = 25 * HOURS_PER_YEAR;

export interface KeyPair {
  cert: pulumi.Output<string>;
  key: pulumi.Output<string>;
}

export function privateKey(name: string, parent: pulumi.Resource): tls.PrivateKey {
  return new tls.PrivateKey(name, { algorithm: "ECDSA", ecdsaCurve: "P256" }, { parent });
}

export function authority(name: string, commonName: string, parent: pulumi.Resource): KeyPair {
  const key = privateKey(name, parent).privateKeyPem;
  const { certPem } = new tls.SelfSignedCert(
    name,
    {
      privateKeyPem: key,
      subject: { commonName },
      isCaCertificate: true,
      allowedUses: ["cert_signing", "digital_signature"],
      validityPeriodHours: CA_HOURS,
    },
    { parent },
  );
  return { cert: certPem, key };
}

export interface LeafArgs extends Pick<tls.CertRequestArgs, "subject" | "dnsNames" | "ipAddresses"> {
  use: "client_auth" | "server_auth";
  hours: number;
  /** An `up` this close to its end renews it. */
  renewWithinHours?: number;
  /** @default a new one */
  key?: tls.PrivateKey;
}

export function issue(name: string, ca: KeyPair, args: LeafArgs, parent: pulumi.Resource): KeyPair {
  const { use, hours, renewWithinHours, key: resource = privateKey(name, parent), ...names } = args;
  const key = resource.privateKeyPem;
  const request = new tls.CertRequest(name, { privateKeyPem: key, ...names }, { parent });
  const { certPem } = new tls.LocallySignedCert(
    name,
    {
      certRequestPem: request.certRequestPem,
      caCertPem: ca.cert,
      caPrivateKeyPem: ca.key,
      allowedUses: ["digital_signature", use],
      validityPeriodHours: hours,
      earlyRenewalHours: renewWithinHours,
    },
    { parent },
  );
  return { cert: certPem, key };
}
