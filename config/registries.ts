/** Where nodes pull images from, and how they log in. */
import { X509Certificate } from "node:crypto";
import { dictionary, flag, list, matching, Refusal, scalar, section } from "./values";

const HOST = /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?$/;

function checkHost(host: string): string | undefined {
  if (host === "*" || HOST.test(host)) return undefined;
  return "but a registry is named by its host in lower case, such as ghcr.io or registry.example.com:5000, or by *";
}

const mirror = scalar("but must be a URL such as https://mirror.example.com", (text) => {
  const spelt = text.includes("://") ? text : `https://${text}`;
  const url = URL.canParse(spelt) ? new URL(spelt) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || !HOST.test(url.host) || url.search || url.hash) return undefined;
  if (url.username || url.password) return new Refusal("but a login belongs under the mirror's own host in registries");
  return url.href.replace(/\/$/, "");
});

const authority = scalar("but must be a CA certificate in PEM form", (text) => {
  if (text.includes("PRIVATE KEY")) return undefined;
  try {
    return new X509Certificate(text).raw.length > 0 ? `${text}\n` : undefined;
  } catch {
    return undefined;
  }
});

const registry = section({
  mirrors: list(mirror).default([]).describe("URLs to try, in this order, before the registry itself."),
  rewrite: dictionary(
    '{ "^library/(.*)": "hub/library/$1" }',
    () => undefined,
    matching(/^\S+$/, "but must be an image path, in which $1 stands for the first group"),
  ).describe("Regular expressions, and the image paths that they become at the mirrors."),
  username: matching(/^[^\s:]+$/, "but must be a user name without spaces or colons")
    .optional()
    .describe("The account to pull as."),
  password: matching(/./, "but must be text").optional().describe("Its password or token; set it with --secret."),
  ca: authority.optional().describe("The PEM certificate of a private CA that signed this host's."),
  insecureSkipVerify: flag.default(false).describe("Whether to accept any certificate from this host."),
});

export const registries = dictionary(
  "{ docker.io: { mirrors: [https://mirror.example.com] } }, keyed by host",
  checkHost,
  registry,
).describe("Mirrors, logins and CAs for image pulls, keyed by the registry's host.");
