// Encrypts config values as Pulumi's passphrase secrets provider does. Asking the CLI would cost a key
// derivation for every call, and could not reach a secret by its place in the file.
import { createCipheriv, pbkdf2, randomBytes } from "node:crypto";
import { promisify } from "node:util";

export interface Cipher {
  passphrase: string;
  /** The stack file's `encryptionsalt`. */
  salt: string;
  encrypt(plaintext: string): string;
}

export async function newCipher(): Promise<Cipher> {
  const passphrase = randomBytes(24).toString("hex");
  const salt = randomBytes(8);
  const key = await promisify(pbkdf2)(passphrase, salt, 1_000_000, 32, "sha256");

  const encrypt = (plaintext: string) => {
    const nonce = randomBytes(12);
    const cipher = createCipheriv("aes-256-gcm", key, nonce);
    const sealed = Buffer.concat([cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
    return `v1:${nonce.toString("base64")}:${sealed.toString("base64")}`;
  };
  // Pulumi tests a passphrase by decrypting this word.
  return { passphrase, salt: `v1:${salt.toString("base64")}:${encrypt("pulumi")}`, encrypt };
}
