import { X509Certificate } from "node:crypto";
import { Attributes, CertificationRequest, CertificationRequestInfo } from "@peculiar/asn1-csr";
import { AsnConvert } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import { z } from "zod";
import { sdkVersion } from "../../tools/versions";
import { localProvider, localResource } from "../protocol/local-resource";
import { alternativeNames, identitySchema, subjectName } from "./identity";
import { DEFAULT_TERMS, dueForRenewal, issue, keyIdOf, termsSchema } from "./issue";
import { fromPem, toPem } from "./pem";
import { digest, privateKey } from "./private-key";
import { signerFor, toDer } from "./signer";

const EXTENSION_REQUEST = "1.2.840.113549.1.9.14";
const ISSUED = ["certPem", "validityStartTime", "validityEndTime"];

const selfSignedCert = localResource({
  schema: z.strictObject({ ...identitySchema.shape, ...termsSchema.shape, setAuthorityKeyId: z.boolean() }),
  defaults: () => ({ ...DEFAULT_TERMS, setAuthorityKeyId: false }),
  generated: [...ISSUED, "keyAlgorithm"],
  inPlace: ["earlyRenewalHours"],
  dueForRenewal,
  generate(inputs) {
    if (inputs.setAuthorityKeyId && !inputs.setSubjectKeyId && !inputs.isCaCertificate) {
      throw new Error("setAuthorityKeyId needs setSubjectKeyId");
    }
    const signer = signerFor(inputs.privateKeyPem);
    const name = subjectName(inputs);
    const certificate = issue(inputs, {
      subject: name,
      publicKey: signer.publicKey,
      alternativeNames: alternativeNames(inputs),
      issuer: name,
      authorityKeyId: inputs.setAuthorityKeyId ? keyIdOf(signer.publicKey) : undefined,
      signer,
    });
    return { ...certificate, keyAlgorithm: signer.keyAlgorithm };
  },
});

const certRequest = localResource({
  schema: identitySchema,
  generated: ["certRequestPem", "keyAlgorithm"],
  generate(inputs) {
    const signer = signerFor(inputs.privateKeyPem);
    const attributes = alternativeNames(inputs).map(
      (names) =>
        new x509.Attribute({ type: EXTENSION_REQUEST, values: [AsnConvert.serialize(new x509.Extensions([names]))] }),
    );
    const info = new CertificationRequestInfo({
      subject: subjectName(inputs),
      subjectPKInfo: signer.publicKey,
      attributes: new Attributes(attributes),
    });
    const request = toDer(
      new CertificationRequest({
        certificationRequestInfo: info,
        signatureAlgorithm: signer.algorithm,
        signature: signer.sign(info),
      }),
    );
    return {
      id: digest("sha1", request).toString("hex"),
      certRequestPem: toPem("CERTIFICATE REQUEST", request),
      keyAlgorithm: signer.keyAlgorithm,
    };
  },
});

const locallySignedCert = localResource({
  schema: termsSchema.extend({ certRequestPem: z.string(), caCertPem: z.string(), caPrivateKeyPem: z.string() }),
  defaults: () => DEFAULT_TERMS,
  generated: [...ISSUED, "caKeyAlgorithm"],
  inPlace: ["earlyRenewalHours"],
  dueForRenewal,
  generate(inputs) {
    const signer = signerFor(inputs.caPrivateKeyPem);
    const caDer = fromPem("CERTIFICATE", inputs.caCertPem);
    if (!new X509Certificate(caDer).checkPrivateKey(signer.key))
      throw new Error("caPrivateKeyPem is not the key of caCertPem");
    const ca = AsnConvert.parse(caDer, x509.Certificate).tbsCertificate;
    const caKeyId = ca.extensions?.find(({ extnID }) => extnID === x509.id_ce_subjectKeyIdentifier);

    const requestDer = fromPem("CERTIFICATE REQUEST", inputs.certRequestPem);
    const request = AsnConvert.parse(requestDer, CertificationRequest).certificationRequestInfo;
    const requested = [...request.attributes]
      .flatMap(({ type, values }) => (type === EXTENSION_REQUEST ? values : []))
      .flatMap((value) => [...AsnConvert.parse(value, x509.Extensions)]);

    const certificate = issue(inputs, {
      subject: request.subject,
      publicKey: request.subjectPKInfo,
      alternativeNames: requested.filter(({ extnID }) => extnID === x509.id_ce_subjectAltName),
      issuer: ca.subject,
      authorityKeyId: caKeyId && AsnConvert.parse(caKeyId.extnValue, x509.SubjectKeyIdentifier).buffer,
      signer,
    });
    return { ...certificate, caKeyAlgorithm: signer.keyAlgorithm };
  },
});

export const tlsProvider = localProvider(sdkVersion("tls"), {
  "tls:index/privateKey:PrivateKey": privateKey,
  "tls:index/selfSignedCert:SelfSignedCert": selfSignedCert,
  "tls:index/certRequest:CertRequest": certRequest,
  "tls:index/locallySignedCert:LocallySignedCert": locallySignedCert,
});
