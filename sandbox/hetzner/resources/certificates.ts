import { createPrivateKey, X509Certificate } from "node:crypto";
import { z } from "zod";
import type { Cloud } from "../core/cloud";
import { ApiError, invalid, parse } from "../core/errors";
import { labels } from "../core/labels";
import { resourceRoutes, shortName, type Routes } from "../core/routes";
import type { Certificate, Owned } from "../core/types";

const common = { name: shortName, labels: labels.optional() };
const creation = z.union([
  z.object({ ...common, type: z.literal("managed"), domain_names: z.array(z.string()).min(1) }),
  z.object({ ...common, type: z.literal("uploaded").optional(), certificate: z.string(), private_key: z.string() }),
]);
type Details = Omit<Certificate, keyof Owned | "used_by">;

function uploaded(certificate: string, key: string): Details {
  let leaf: X509Certificate;
  try {
    leaf = new X509Certificate(certificate);
    if (!leaf.checkPrivateKey(createPrivateKey(key))) throw new Error("another key");
  } catch {
    throw invalid("certificate", "must be PEM, and match private_key");
  }
  return {
    type: "uploaded",
    certificate,
    domain_names: [...(leaf.subjectAltName ?? "").matchAll(/DNS:([^,]+)/g)].map(([, name = ""]) => name),
    fingerprint: leaf.fingerprint256.toLowerCase(),
    not_valid_before: new Date(leaf.validFrom).toISOString(),
    not_valid_after: new Date(leaf.validTo).toISOString(),
    status: null,
  };
}

/** No real certificate is issued. */
function managed(domain_names: string[]): Details {
  const blank = { certificate: null, fingerprint: null, not_valid_before: null, not_valid_after: null };
  return { type: "managed", domain_names, ...blank, status: { issuance: "pending", renewal: "unavailable" } };
}

export function certificateRoutes(cloud: Cloud): Routes {
  const inZone = (domain: string) =>
    [...cloud.project.zones.values()].some(({ name }) => `.${domain}`.endsWith(`.${name}`));
  return resourceRoutes(cloud, "certificates", {
    name: shortName,
    filters: ["type"],
    create(body) {
      const input = parse(creation, body);
      const details =
        input.type === "managed" ? managed(input.domain_names) : uploaded(input.certificate, input.private_key);
      const certificate: Certificate = { ...cloud.admit("certificates", input), ...details, used_by: [] };
      cloud.project.certificates.set(certificate.id, certificate);
      if (input.type !== "managed") return { certificate, action: null };
      if (!input.domain_names.every(inZone)) cloud.actions.failWith = "dns_zone_not_found";
      if (cloud.actions.failWith) certificate.status = { issuance: "failed", renewal: "unavailable" };
      const finish = () => (certificate.status = { issuance: "completed", renewal: "scheduled" });
      const action = cloud.actions.run("create_certificate", { type: "certificate", id: certificate.id }, { finish });
      return { certificate, action };
    },
    remove({ id, name, used_by }) {
      if (used_by.length > 0) throw new ApiError("resource_in_use", `certificate ${name} is used by a balancer`);
      cloud.project.certificates.delete(id);
      return undefined;
    },
  });
}
