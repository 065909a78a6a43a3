/** Where the website's certificate comes from. */
import { createPrivateKey, X509Certificate } from "node:crypto";
import { defaulted, flag, matching, scalar } from "../values";
import { rule, type Rule } from "./rule";

export function pem(fix: string, open: (text: string) => unknown) {
  return scalar(fix, (text) => {
    const normal = `${text.replaceAll("\r", "")}\n`;
    try {
      open(normal);
      return normal;
    } catch {
      return undefined;
    }
  });
}

export const certificates = (fix: string) =>
  pem(fix, (text) => {
    if (text.includes("PRIVATE KEY")) throw new Error("holds a key");
    return new X509Certificate(text);
  });

export const tls = defaulted({
  email: matching(/^[^\s@]+@[^\s@]+\.[^\s@]+$/, "but must be an e-mail address")
    .optional()
    .describe("The address of the Let's Encrypt account."),
  staging: flag
    .default(false)
    .describe("Whether to use the test service of Let's Encrypt, which browsers do not trust."),
  certificate: certificates("but must be the PEM text of a certificate, then its chain, with no key")
    .optional()
    .describe("A certificate of your own, in place of one from Let's Encrypt."),
  privateKey: pem("but must be the PEM text of an unencrypted private key", createPrivateKey)
    .optional()
    .describe("The key of that certificate; set it with `--secret`."),
}).describe("Where the site's certificate comes from.");

const certificateFitsTheDomain = rule(["domain", "tls"], function* ({ domain, tls }) {
  const { certificate, privateKey } = tls;
  if (!domain && (certificate ?? tls.email)) {
    yield { key: "domain", value: domain, fix: "but the tls settings need one; set it, or remove them" };
  }
  if (!certificate !== !privateKey) {
    const key = certificate ? "tls.privateKey" : "tls.certificate";
    yield { key, value: undefined, fix: "but a certificate and its key go together; set both or neither" };
  }
  if (!domain || !certificate || !privateKey) return;
  const leaf = new X509Certificate(certificate);
  if (!leaf.checkHost(domain)) {
    const fix = `which does not cover ${domain}; supply one that does, ahead of its chain`;
    yield { key: "tls.certificate", value: leaf.subjectAltName ?? leaf.subject, fix };
  }
  if (!leaf.checkPrivateKey(createPrivateKey(privateKey))) {
    yield { key: "tls.privateKey", value: "", fix: "but is not the key of tls.certificate; supply the matching one" };
  }
});

export const TLS_RULES: Rule[] = [certificateFitsTheDomain];
