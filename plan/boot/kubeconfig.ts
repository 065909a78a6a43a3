import { parse, stringify } from "yaml";
import type { Oidc } from "../../config/schema/oidc";
import { PORTS } from "../names/labels";
import { apiServerName } from "./k3s-config";

/** How a kubeconfig's holder proves who they are. */
export type Login = { cert: string; key: string } | { oidc: Oidc };

export type KubeconfigParts = { fleet: string; address: string; ca: string } & Login;

const base64 = (text: string): string => Buffer.from(text).toString("base64");
const serverUrl = (address: string): string => `https://${address}:${PORTS.api}`;

function userOf(login: Login) {
  if (!("oidc" in login))
    return { "client-certificate-data": base64(login.cert), "client-key-data": base64(login.key) };
  const { issuer, clientId, scopes, certificateAuthority } = login.oidc;
  const args = [
    ...["oidc-login", "get-token", `--oidc-issuer-url=${issuer}`, `--oidc-client-id=${clientId}`],
    ...scopes.map((scope) => `--oidc-extra-scope=${scope}`),
    ...(certificateAuthority ? [`--certificate-authority-data=${base64(certificateAuthority)}`] : []),
  ];
  return {
    exec: { apiVersion: "client.authentication.k8s.io/v1", interactiveMode: "IfAvailable", command: "kubectl", args },
  };
}

export function renderKubeconfig({ fleet: name, address, ca, ...login }: KubeconfigParts): string {
  const cluster = {
    server: serverUrl(address),
    "tls-server-name": apiServerName(name),
    "certificate-authority-data": base64(ca),
  };
  const document = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    users: [{ name, user: userOf(login) }],
  };
  return stringify(document, { lineWidth: 0 });
}

/** Reads a kubeconfig that `renderKubeconfig` made, and returns its parts under the names of Node's TLS options. */
export function readKubeconfig(text: string) {
  type Fields = Record<string, string>;
  const { clusters, users } = parse(text) as { clusters: [{ cluster: Fields }]; users: [{ user: Fields }] };
  const fields = { ...clusters[0].cluster, ...users[0].user };
  const pem = (name: string) => Buffer.from(fields[`${name}-data`] ?? "", "base64").toString();
  const keys = { ca: pem("certificate-authority"), cert: pem("client-certificate"), key: pem("client-key") };
  return { server: fields.server ?? "", servername: fields["tls-server-name"], ...keys };
}

/** Points a kubeconfig that `renderKubeconfig` made at another address. */
export function withAddress(kubeconfig: string, address: string): string {
  return kubeconfig.replace(/(?<=^ +server: ).*$/m, serverUrl(address));
}
