/** Single sign-on to the Kubernetes API, through an OpenID Connect issuer. */
import { X509Certificate } from "node:crypto";
import { z } from "zod";
import { eachOf, fromJson, isRecord, list, matching, Refusal, scalar, section } from "../values";
import { HIDDEN } from "../values/problems";
import { ROLES } from "./operators";
import { isOlder } from "./release";
import { rule, type Rule } from "./rule";
import { pem } from "./tls";

/** It stays as it was typed, since the tokens must name it letter for letter, down to a last slash. */
const issuer = scalar("but must be an https:// URL with no query, such as https://login.example.com", (text) => {
  if (!/^https:\/\/[^\s?#@]+$/.test(text) || !URL.canParse(text)) return undefined;
  if (!text.includes("/.well-known/")) return text;
  return new Refusal("which is the issuer's description; use the value of `issuer` in that document");
});

const token = (what: string) => matching(/^[!-~]{1,255}$/, `but must be ${what}, with no spaces`);

const group = scalar("but must be the name of a group, on one line", (text) => {
  if (text.startsWith("system:")) return new Refusal("which is one of Kubernetes' own; name a group of your issuer");
  return /^[^\p{Cc}]+$/u.test(text) ? text : undefined;
});

const settings = section({
  issuer: issuer.describe("The issuer's URL, exactly as its tokens name it."),
  clientId: token("the client's id").describe("The id of the client that you have registered for kubectl."),
  usernameClaim: token("the name of a claim").default("email").describe("The claim that names a person."),
  groupsClaim: token("the name of a claim").default("groups").describe("The claim that lists a person's groups."),
  scopes: list(token("the name of a scope"))
    .default(["email", "groups"])
    .describe("The scopes that kubectl asks for besides `openid`, so that tokens have those claims."),
  // The name of a group may hold spaces and commas.
  groups: section(
    eachOf(ROLES, (role) => list(group, /\n/).default([]).describe(`The groups whose members have the role ${role}.`)),
  )
    .prefault({})
    .describe("The issuer's groups, by the role that they get."),
  certificateAuthority: pem("but must be the PEM text of a certificate, with no key", (text) => {
    if (text.includes("PRIVATE KEY")) throw new Error("holds a key");
    return new X509Certificate(text);
  })
    .optional()
    .describe("The CA of the issuer's HTTPS certificate, if it is no public one."),
});

/** An empty map counts as left out, since `pulumi config rm` leaves one behind. */
export const oidc = z
  .preprocess((raw) => {
    const value = fromJson(raw);
    return isRecord(value) && Object.keys(value).length === 0 ? undefined : value;
  }, settings.optional())
  .optional()
  .describe("Single sign-on to the Kubernetes API.");

export type Oidc = z.output<typeof settings>;

/** Before May 2025 k3s always passed `anonymous-auth`, with which the API server refuses our file (k3s issue 12245). */
const OLDEST_K3S = "v1.33.2+k3s1";

const oidcCanWork = rule(["access", "cluster", "release"], function* ({ access: { oidc }, cluster, release }) {
  if (!oidc) return;
  if (cluster) {
    const fix =
      "but it is a setting of the API server, and clawfleet does not manage the one that cluster.kubeconfig names; " +
      "remove it, and set up single sign-on by that cluster's own means";
    yield { key: "access.oidc", value: HIDDEN, fix };
    return;
  }
  if (ROLES.every((role) => oidc.groups[role].length === 0)) {
    const fix = "so no one who signs in could do anything; give a group a role, such as { view: [engineering] }";
    yield { key: "access.oidc.groups", value: undefined, fix };
  }
  if (isOlder(release.k3s, OLDEST_K3S)) {
    yield {
      key: "release.k3s",
      value: release.k3s,
      fix: `but access.oidc needs ${OLDEST_K3S} or later; upgrade first`,
    };
  }
});

export const OIDC_RULES: Rule[] = [oidcCanWork];
