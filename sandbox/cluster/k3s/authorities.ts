import { createPrivateKey } from "node:crypto";
import { authorityProblem, newAuthority, newKey, type KeyPair } from "../model/pki";
import type { Files } from "../model/user-data";

export interface Authorities {
  server: KeyPair;
  client: KeyPair;
  requestHeader: KeyPair;
  serviceKey: string;
}

/** Takes the CAs that a founder was given. As in k3s, an incomplete pair is replaced and a broken one is fatal. */
export async function loadAuthorities(tls: Files): Promise<Authorities> {
  const load = async (name: string): Promise<KeyPair> => {
    const [cert, key] = [tls.get(`${name}.crt`), tls.get(`${name}.key`)];
    if (cert === undefined || key === undefined) return newAuthority(`k3s-${name}`);
    const problem = authorityProblem({ cert, key });
    if (problem) throw new Error(`${name}.crt cannot be used: ${problem}`);
    return { cert, key };
  };
  await load("etcd/peer-ca");
  await load("etcd/server-ca");

  const serviceKey = tls.get("service.key") ?? newKey();
  try {
    createPrivateKey(serviceKey);
  } catch {
    throw new Error("service.key is not an unencrypted key in PEM");
  }
  return {
    server: await load("server-ca"),
    client: await load("client-ca"),
    requestHeader: await load("request-header-ca"),
    serviceKey,
  };
}
