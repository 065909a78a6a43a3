/** The public name, its certificate and its DNS records. */
import { createPrivateKey, X509Certificate } from "node:crypto";
import { domainToASCII } from "node:url";
import { defaulted, flag, integer, matching, scalar, section } from "../values";

export const domain = scalar("but must be a host name such as claw.example.com", (text) => {
  const bare = text.replace(/^https?:\/\//i, "").replace(/\.?\/?$/, "");
  const name = /[/\\?#:@\s]/.test(bare) ? "" : domainToASCII(bare);
  return /^(?=.{4,253}$)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]*[a-z0-9]$/.test(name) ? name : undefined;
}).describe("The public name of the site; with one, the certificate comes from Let's Encrypt.");

function pem(fix: string, open: (text: string) => unknown) {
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

export const tls = defaulted({
  email: matching(/^[^\s@]+@[^\s@]+\.[^\s@]+$/, "but must be an e-mail address")
    .optional()
    .describe("The address of the Let's Encrypt account."),
  staging: flag
    .default(false)
    .describe("Whether to use the test service of Let's Encrypt, which browsers do not trust."),
  certificate: pem("but must be the PEM text of a certificate, then its chain, with no key", (text) => {
    if (text.includes("PRIVATE KEY")) throw new Error("holds a key");
    return new X509Certificate(text);
  })
    .optional()
    .describe("A certificate of your own, in place of one from Let's Encrypt."),
  privateKey: pem("but must be the PEM text of an unencrypted private key", createPrivateKey)
    .optional()
    .describe("The key of that certificate; set it with `--secret`."),
}).describe("Where the site's certificate comes from.");

export const dns = section({
  zone: domain.describe("A DNS zone in the Hetzner project that contains `domain`."),
  ttl: integer(60, 86_400).default(300).describe("How long resolvers may keep the records, in seconds."),
})
  .optional()
  .describe("Keeps the A and AAAA records of `domain` in Hetzner DNS.");
