/** The settings that k3s gives its API server, as far as they follow from a server's config and files. */
import { parseDocument, isSeq } from "yaml";
import { isLoopback } from "../../../config/values/loopback";
import type { K3sConfig } from "../model/setup";
import type { Files } from "../model/user-data";

export interface ApiSettings {
  flags: Record<string, string>;
  /** The text of the file that the flag `authentication-config` names. */
  authentication?: string;
}

/** The flags in `kube-apiserver-arg` that reach the sandbox's API server. Others could make it write or dial anywhere. */
const PASSED_ON = ["anonymous-auth", "enable-admission-plugins"];

/** The API server would dial an issuer itself. This sends it through the sandbox's tunnel, which has no way out. */
function withoutOutsideIssuers(text: string): string {
  const document = parseDocument(text);
  const issuers = document.get("jwt");
  const outside = [...(isSeq(issuers) ? issuers.items.keys() : [])].filter(
    (i) => !isLoopback(new URL(String(document.getIn(["jwt", i, "issuer", "url"])))),
  );
  for (const i of outside) document.setIn(["jwt", i, "issuer", "egressSelectorType"], "controlplane");
  return outside.length > 0 ? document.toString() : text;
}

/**
 * k3s passes `anonymous-auth=false` only if it is given no `authentication-config` (apiServer in
 * pkg/daemons/control/server.go). It throws if the file is missing, as the API server would exit.
 */
export function apiSettingsOf(k3s: K3sConfig, files: Files): ApiSettings {
  const given = new Map(k3s["kube-apiserver-arg"].map((arg) => [arg.replace(/=.*/, ""), arg.replace(/.*?=/, "")]));
  const flags = Object.fromEntries([...given].filter(([name]) => PASSED_ON.includes(name)));
  const path = given.get("authentication-config");
  if (!path) return { flags: { "anonymous-auth": "false", ...flags } };
  const text = files.get(path);
  if (text === undefined) throw new Error(`the API server cannot read ${path}`);
  return { flags, authentication: withoutOutsideIssuers(text) };
}
