import { createHash, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { z } from "zod";
import { localResource } from "../protocol/local-resource";
import { openSshKey } from "./openssh";
import { toPem } from "./pem";

const schema = z.strictObject({
  algorithm: z.enum(["RSA", "ECDSA", "ED25519"]),
  ecdsaCurve: z.enum(["P224", "P256", "P384", "P521"]),
  rsaBits: z.int(),
});

const PEM_FORM = { RSA: "pkcs1", ECDSA: "sec1", ED25519: "pkcs8" } as const;

function newKey({ algorithm, ecdsaCurve, rsaBits }: z.output<typeof schema>): KeyObject {
  switch (algorithm) {
    case "RSA":
      return generateKeyPairSync("rsa", { modulusLength: rsaBits }).privateKey;
    case "ECDSA":
      return generateKeyPairSync("ec", { namedCurve: ecdsaCurve.replace("P", "P-") }).privateKey;
    case "ED25519":
      return generateKeyPairSync("ed25519").privateKey;
  }
}

export const digest = (algorithm: string, data: Uint8Array): Buffer => createHash(algorithm).update(data).digest();

function sshOutputs(key: KeyObject) {
  const ssh = openSshKey(key);
  if (!ssh)
    return { privateKeyOpenssh: "", publicKeyOpenssh: "", publicKeyFingerprintMd5: "", publicKeyFingerprintSha256: "" };
  return {
    privateKeyOpenssh: toPem("OPENSSH PRIVATE KEY", ssh.privateBlob),
    publicKeyOpenssh: `${ssh.type} ${ssh.publicBlob.toString("base64")}\n`,
    publicKeyFingerprintMd5: digest("md5", ssh.publicBlob)
      .toString("hex")
      .replace(/..(?!$)/g, "$&:"),
    publicKeyFingerprintSha256: `SHA256:${digest("sha256", ssh.publicBlob).toString("base64").replace(/=+$/, "")}`,
  };
}

export const privateKey = localResource({
  schema,
  defaults: () => ({ ecdsaCurve: "P224", rsaBits: 2048 }),
  generated: [
    "privateKeyOpenssh",
    "privateKeyPem",
    "privateKeyPemPkcs8",
    "publicKeyFingerprintMd5",
    "publicKeyFingerprintSha256",
    "publicKeyOpenssh",
    "publicKeyPem",
  ],
  generate(inputs) {
    const key = newKey(inputs);
    const publicKey = createPublicKey(key).export({ type: "spki", format: "der" });
    return {
      id: digest("sha1", publicKey).toString("hex"),
      privateKeyPem: key.export({ type: PEM_FORM[inputs.algorithm], format: "pem" }),
      privateKeyPemPkcs8: key.export({ type: "pkcs8", format: "pem" }),
      publicKeyPem: toPem("PUBLIC KEY", publicKey),
      ...sshOutputs(key),
    };
  },
});
