import { createPrivateKey, createPublicKey, type KeyObject, sign } from "node:crypto";
import { AsnConvert } from "@peculiar/asn1-schema";
import { AlgorithmIdentifier, SubjectPublicKeyInfo } from "@peculiar/asn1-x509";

/** The signature that Go chooses for each kind of key. */
const SCHEMES: Record<string, { keyAlgorithm: string; hash: string | null; oid: string }> = {
  rsa: { keyAlgorithm: "RSA", hash: "sha256", oid: "1.2.840.113549.1.1.11" },
  ed25519: { keyAlgorithm: "ED25519", hash: null, oid: "1.3.101.112" },
  secp224r1: { keyAlgorithm: "ECDSA", hash: "sha256", oid: "1.2.840.10045.4.3.2" },
  prime256v1: { keyAlgorithm: "ECDSA", hash: "sha256", oid: "1.2.840.10045.4.3.2" },
  secp384r1: { keyAlgorithm: "ECDSA", hash: "sha384", oid: "1.2.840.10045.4.3.3" },
  secp521r1: { keyAlgorithm: "ECDSA", hash: "sha512", oid: "1.2.840.10045.4.3.4" },
};

export interface Signer {
  key: KeyObject;
  keyAlgorithm: string;
  publicKey: SubjectPublicKeyInfo;
  algorithm: AlgorithmIdentifier;
  /** Signs the DER form of an ASN.1 object. */
  sign(content: object): ArrayBuffer;
}

export const toDer = (content: object): Buffer => Buffer.from(AsnConvert.serialize(content));

export const toArrayBuffer = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

export function signerFor(privateKeyPem: string): Signer {
  const key = createPrivateKey(privateKeyPem);
  const kind = key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? "unknown";
  const scheme = SCHEMES[kind];
  if (!scheme) throw new Error(`unsupported private key type ${kind}`);
  return {
    key,
    keyAlgorithm: scheme.keyAlgorithm,
    publicKey: AsnConvert.parse(createPublicKey(key).export({ type: "spki", format: "der" }), SubjectPublicKeyInfo),
    algorithm: new AlgorithmIdentifier({ algorithm: scheme.oid, ...(kind === "rsa" && { parameters: null }) }),
    sign: (content) => toArrayBuffer(sign(scheme.hash, toDer(content), key)),
  };
}
