/** The file that makes the API server accept the tokens of an OpenID Connect issuer. */
import type { Config } from "../../config/schema";
import type { Oidc } from "../../config/schema/oidc";
import { isOlder } from "../../config/schema/release";
import type { Problem } from "../../config/values/problems";
import { flagsOf } from "../fleet/reservations";
import { toYaml } from "../kubernetes/yaml";
import { OIDC_PREFIX } from "../names/cluster";
import { file, type HostFile } from "./cloud-config";

export const AUTHENTICATION_FILE = "/etc/clawfleet/authentication.yaml";

/** The part of `access.oidc` that is on the hosts. The groups are not, so that an edit of them restarts nothing. */
export type Issuer = Omit<Oidc, "groups" | "scopes">;

export function planIssuer({ issuer, clientId, usernameClaim, groupsClaim, certificateAuthority }: Oidc): Issuer {
  return { issuer, clientId, usernameClaim, groupsClaim, ...(certificateAuthority && { certificateAuthority }) };
}

export function authenticationFile(oidc: Issuer, k3s: string): HostFile {
  const document = {
    apiVersion: `apiserver.config.k8s.io/${isOlder(k3s, "v1.34.0+k3s1") ? "v1beta1" : "v1"}`,
    kind: "AuthenticationConfiguration",
    // Given this file, k3s no longer turns anonymous requests off, and Kubernetes' default is to accept them.
    anonymous: { enabled: false },
    jwt: [
      {
        issuer: { url: oidc.issuer, audiences: [oidc.clientId], certificateAuthority: oidc.certificateAuthority },
        claimMappings: {
          username: { claim: oidc.usernameClaim, prefix: OIDC_PREFIX },
          groups: { claim: oidc.groupsClaim, prefix: OIDC_PREFIX },
        },
      },
    ],
  };
  return file(AUTHENTICATION_FILE, toYaml(document));
}

export function authenticationProblems(config: Config): Problem[] {
  if (!config.access.oidc) return [];
  const fix = "but the API server does not start with both that flag and access.oidc; remove the flag";
  return flagsOf(config, "kube-apiserver-arg")
    .filter(({ name }) => /^(oidc-.*|anonymous-auth|authentication-config)$/.test(name))
    .map(({ key, name, value }) => ({ key, value: `${name}=${value}`, fix }));
}
