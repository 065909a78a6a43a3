import { createHash, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { z } from "zod";
import { localResource } from "../protocol/local-resource";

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

/** An Ed25519 key as `authorized_keys` has it (RFC 8709): its type and its 32 bytes, each after its length. */
function openSshLine(key: KeyObject): string {
  const point = Buffer.from(key.export({ format: "jwk" }).x ?? "", "base64url");
  const blob = Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20", "latin1"), point]);
  return `ssh-ed25519 ${blob.toString("base64")}\n`;
}

/** It has only the outputs that the program reads. */
export const privateKey = localResource({
  schema,
  defaults: () => ({ ecdsaCurve: "P224", rsaBits: 2048 }),
  generated: ["privateKeyPem", "publicKeyOpenssh"],
  generate(inputs) {
    const key = newKey(inputs);
    const publicKey = createPublicKey(key).export({ type: "spki", format: "der" });
    return {
      id: createHash("sha1").update(publicKey).digest("hex"),
      privateKeyPem: key.export({ type: PEM_FORM[inputs.algorithm], format: "pem" }),
      publicKeyOpenssh: inputs.algorithm === "ED25519" ? openSshLine(key) : undefined,
    };
  },
});
