import { parse, stringify } from "yaml";
import { PORTS } from "../names/labels";
import { apiServerName } from "./k3s-config";

export interface KubeconfigParts {
  fleet: string;
  address: string;
  ca: string;
  cert: string;
  key: string;
}

const base64 = (text: string): string => Buffer.from(text).toString("base64");
const serverUrl = (address: string): string => `https://${address}:${PORTS.api}`;

export function renderKubeconfig({ fleet: name, address, ca, cert, key }: KubeconfigParts): string {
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
    users: [{ name, user: { "client-certificate-data": base64(cert), "client-key-data": base64(key) } }],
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
