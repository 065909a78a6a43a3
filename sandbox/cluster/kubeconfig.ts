import { renameSync, writeFileSync } from "node:fs";
import { stringify } from "yaml";
import type { Credentials } from "./kube/http";

const base64 = (text: string) => Buffer.from(text).toString("base64");

/** Without any context kubectl would try localhost:8080, where the user may have a proxy to a real cluster. */
const NO_CLUSTER = { name: "no-cluster-yet", credentials: { port: 0, ca: "", cert: "", key: "" } };

/** A kubeconfig with a context for each entry, the last one current. */
export function kubeconfig(
  clusters: { name: string; credentials: Pick<Credentials, "port" | "ca" | "cert" | "key"> }[],
): string {
  const entries = clusters.length > 0 ? clusters : [NO_CLUSTER];
  return stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: entries.map(({ name, credentials: { port, ca } }) => ({
      name,
      cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority-data": base64(ca) },
    })),
    users: entries.map(({ name, credentials: { cert, key } }) => ({
      name,
      // It would ask for a password, too, if it had no credentials.
      user: cert ? { "client-certificate-data": base64(cert), "client-key-data": base64(key) } : { token: "none" },
    })),
    contexts: entries.map(({ name }) => ({ name, context: { cluster: name, user: name } })),
    "current-context": entries.at(-1)?.name ?? "",
  });
}

/** Writes a private file so that no reader sees half of it. */
export function replaceFile(file: string, content: string): void {
  writeFileSync(`${file}.new`, content, { mode: 0o600 });
  renameSync(`${file}.new`, file);
}
