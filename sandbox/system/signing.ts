import { createPrivateKey, createPublicKey, webcrypto } from "node:crypto";

const CURVES: Partial<Record<string, string>> = { prime256v1: "P-256", secp384r1: "P-384", secp521r1: "P-521" };

/** A private key in PEM, in the form in which the X.509 library signs with it. */
export async function signerOf(pem: string) {
  const key = createPrivateKey(pem);
  const namedCurve = CURVES[key.asymmetricKeyDetails?.namedCurve ?? ""];
  if (!namedCurve && key.asymmetricKeyType !== "rsa") {
    throw new Error("the sandbox signs only with RSA, P-256, P-384 and P-521 keys");
  }
  const signingAlgorithm = { name: namedCurve ? "ECDSA" : "RSASSA-PKCS1-v1_5", namedCurve, hash: "SHA-256" };
  const { subtle } = webcrypto as Crypto;
  const [pkcs8, spki] = [
    key.export({ type: "pkcs8", format: "der" }),
    createPublicKey(key).export({ type: "spki", format: "der" }),
  ];
  return {
    signingAlgorithm,
    privateKey: await subtle.importKey("pkcs8", pkcs8, signingAlgorithm, false, ["sign"]),
    publicKey: await subtle.importKey("spki", spki, signingAlgorithm, true, ["verify"]),
  };
}
