import { createHash } from "node:crypto";
import { z } from "zod";
import type { Cloud } from "../core/cloud";
import { invalid, parse, taken } from "../core/errors";
import { labels } from "../core/labels";
import { resourceRoutes, shortName, type Routes } from "../core/routes";

const creation = z.object({ name: shortName, labels: labels.optional(), public_key: z.string() });

function fingerprintOf(publicKey: string): string {
  const [, algorithm, encoded = ""] = /^((?:ssh|ecdsa|sk)-\S+) ([A-Za-z0-9+/]+=*)(?:\s|$)/.exec(publicKey) ?? [];
  const blob = Buffer.from(encoded, "base64");
  // A key's blob repeats its algorithm, after a four-byte length.
  if (!algorithm || blob.toString("latin1", 4, 4 + algorithm.length) !== algorithm) {
    throw invalid("public_key", "not an OpenSSH public key");
  }
  const digest = createHash("md5").update(blob).digest("hex");
  return digest.replace(/..(?!$)/g, "$&:");
}

export function sshKeyRoutes(cloud: Cloud): Routes {
  return resourceRoutes(cloud, "sshKeys", {
    name: shortName,
    filters: ["fingerprint"],
    create(body) {
      const input = parse(creation, body);
      const fingerprint = fingerprintOf(input.public_key);
      if (cloud.all("sshKeys").some((key) => key.fingerprint === fingerprint)) throw taken("public_key");
      const key = { ...cloud.admit("sshKeys", input), public_key: input.public_key, fingerprint };
      cloud.project.sshKeys.set(key.id, key);
      return { ssh_key: key };
    },
    remove: ({ id }) => void cloud.project.sshKeys.delete(id),
  });
}
