// Whom a certificate or a request names.
import { isIP } from "node:net";
import { OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import { z } from "zod";
import { toDer } from "./signer";

const text = z.string().optional();
const texts = z.array(z.string()).optional();

export const identitySchema = z.strictObject({
  privateKeyPem: z.string(),
  dnsNames: texts,
  ipAddresses: z.array(z.string().refine(isIP, "is not an IP address")).optional(),
  uris: texts,
  subject: z
    .strictObject({
      commonName: text,
      country: text,
      emailAddress: text,
      locality: text,
      organization: text,
      organizationalUnit: text,
      postalCode: text,
      province: text,
      serialNumber: text,
      streetAddresses: texts,
    })
    .optional(),
});
type Identity = z.output<typeof identitySchema>;

const EMAIL = "1.2.840.113549.1.9.1";

/** In the order in which Go writes them. */
const ATTRIBUTES = [
  ["country", "2.5.4.6"],
  ["province", "2.5.4.8"],
  ["locality", "2.5.4.7"],
  ["streetAddresses", "2.5.4.9"],
  ["postalCode", "2.5.4.17"],
  ["organization", "2.5.4.10"],
  ["organizationalUnit", "2.5.4.11"],
  ["commonName", "2.5.4.3"],
  ["serialNumber", "2.5.4.5"],
  ["emailAddress", EMAIL],
] as const;

function attribute(type: string, value: string): x509.AttributeTypeAndValue {
  const printable = /^[A-Za-z0-9 '()+,\-./:=?]*$/.test(value);
  const encoding = type === EMAIL ? "ia5String" : printable ? "printableString" : "utf8String";
  return new x509.AttributeTypeAndValue({ type, value: new x509.AttributeValue({ [encoding]: value }) });
}

export const subjectName = ({ subject = {} }: Identity): x509.Name =>
  new x509.Name(
    ATTRIBUTES.map(([key, type]) =>
      [subject[key] ?? []]
        .flat()
        .filter(Boolean)
        .map((value) => attribute(type, value)),
    )
      .filter((values) => values.length > 0)
      .map((values) => new x509.RelativeDistinguishedName(values)),
  );

export const extension = (extnID: string, value: object, critical = false): x509.Extension =>
  new x509.Extension({ extnID, critical, extnValue: new OctetString(toDer(value)) });

export function alternativeNames(identity: Identity): x509.Extension[] {
  const { dnsNames = [], ipAddresses = [], uris = [] } = identity;
  const names = [
    ...dnsNames.map((dNSName) => ({ dNSName })),
    ...ipAddresses.map((iPAddress) => ({ iPAddress })),
    ...uris.map((uniformResourceIdentifier) => ({ uniformResourceIdentifier })),
  ].map((name) => new x509.GeneralName(name));
  return names.length > 0 ? [extension(x509.id_ce_subjectAltName, new x509.SubjectAlternativeName(names))] : [];
}
