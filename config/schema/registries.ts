/** Where nodes pull images from, and how they log in. */
import { X509Certificate } from "node:crypto";
import { dictionary, flag, list, Refusal, scalar, section } from "../values";
import { HIDDEN } from "../values/problems";
import { rule, type Rule } from "./rule";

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

/** Invisible characters for which k3s would reject registries.yaml, or at which it would end a line. */
const INVISIBLE = /[^\P{Cc}\t\n\r]|[\u2028\u2029\ufffe\uffff]/u;
const INVISIBLE_FIX = "but holds an invisible control character; type it again";

const visible = (pattern: RegExp, fix: string) =>
  scalar(fix, (text) => (INVISIBLE.test(text) ? new Refusal(INVISIBLE_FIX) : pattern.test(text) ? text : undefined));

/** k3s compiles it with Go, which has some forms that JavaScript lacks, and no look-around or back-reference. */
function checkPattern(pattern: string): string | undefined {
  if (INVISIBLE.test(pattern)) return INVISIBLE_FIX;
  const fix = "but must be a regular expression in Go's syntax, such as ^library/(.*)";
  const plain = pattern.replace(/\\Q.*?(\\E|$)|\\[^1-9]/g, "x").replace(/\(\?[imsU-]+\)/g, "");
  // No image's path holds << or =, each of which has a meaning of its own as a key in YAML.
  if (/\(\?<?[=!]|\\[1-9]|^(<<|=)$/.test(plain)) return fix;
  try {
    new RegExp(plain.replace(/\(\?(P?<\w+>|[imsU-]+:)/g, "("));
    return undefined;
  } catch {
    return fix;
  }
}

const registry = section({
  mirrors: list(mirror).default([]).describe("URLs to try, in this order, before the registry itself."),
  rewrite: dictionary(
    '{ "^library/(.*)": "hub/library/$1" }',
    checkPattern,
    visible(/^\S+$/, "but must be an image path, in which $1 stands for the first group"),
  ).describe("Regular expressions, and the image paths that they become at the mirrors."),
  username: visible(/^[^\s:]+$/, "but must be a user name without spaces or colons")
    .optional()
    .describe("The account to pull as."),
  password: visible(/./, "but must be text").optional().describe("Its password or token; set it with --secret."),
  ca: authority.optional().describe("The PEM certificate of a private CA that signed this host's."),
  insecureSkipVerify: flag.default(false).describe("Whether to accept any certificate from this host."),
});

export const registries = dictionary(
  "{ docker.io: { mirrors: [https://mirror.example.com] } }, keyed by host",
  checkHost,
  registry,
).describe("Mirrors, logins and CAs for image pulls, keyed by the registry's host.");

const registriesAreWhole = rule(["registries"], function* ({ registries }) {
  for (const [host, { username, password, mirrors, rewrite }] of Object.entries(registries)) {
    const key = `registries.${host}`;
    if (!username !== !password) {
      const fix = "but a username and a password go together; set both or neither";
      yield { key: `${key}.${username ? "password" : "username"}`, value: undefined, fix };
    }
    if (host === "*" && password) {
      const fix = "but every registry that a user names would be sent it; put it under one host";
      yield { key: `${key}.password`, value: HIDDEN, fix };
    }
    if (mirrors.length === 0 && Object.keys(rewrite).length > 0) {
      yield { key: `${key}.rewrite`, value: rewrite, fix: "but it applies only to mirrors; add one, or remove it" };
    }
  }
});

export const REGISTRY_RULES: Rule[] = [registriesAreWhole];
