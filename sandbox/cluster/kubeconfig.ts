import { renameSync, writeFileSync } from "node:fs";
import { stringify } from "yaml";
import type { Credentials } from "./kube/http";

const base64 = (text: string) => Buffer.from(text).toString("base64");

/** A kubeconfig with a context for each entry, the last one current. */
export function kubeconfig(entries: { name: string; credentials: Credentials }[]): string {
  return stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: entries.map(({ name, credentials: { port, ca } }) => ({
      name,
      cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority-data": base64(ca) },
    })),
    users: entries.map(({ name, credentials: { cert, key } }) => ({
      name,
      user: { "client-certificate-data": base64(cert), "client-key-data": base64(key) },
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
