import { isIP } from "node:net";
import { z } from "zod";
import type { Steps } from "../core/actions";
import type { Cloud } from "../core/cloud";
import { invalid, notFound, parse, taken } from "../core/errors";
import { labels } from "../core/labels";
import { list, Reply, type Handler, type Request, type Routes } from "../core/routes";
import type { Rrset, Zone } from "../core/types";

const ttl = z.int().min(60).nullable();
const records = z.array(z.object({ value: z.string().min(1), comment: z.string().optional() })).min(1);
const creation = z.object({
  name: z.string().regex(/^(@|(\*|[-_a-z0-9]{1,63})(\.[-_a-z0-9]{1,63})*)$/, "must be lower case and relative"),
  type: z.enum("A AAAA CAA CNAME DS HINFO HTTPS MX NS PTR RP SOA SRV SVCB TLSA TXT".split(" ")),
  ttl: ttl.default(null),
  labels: labels.default({}),
  records,
});

const VALUE_CHECKS: Partial<Record<string, (value: string) => boolean>> = {
  A: (value) => isIP(value) === 4,
  AAAA: (value) => isIP(value) === 6,
  TXT: (value) => /^("([^"\\]|\\.){0,255}" ?)+$/.test(value),
};

function requireValues({ type, records }: Pick<Rrset, "type" | "records">): void {
  const bad = records.find(({ value }) => VALUE_CHECKS[type]?.(value) === false);
  if (bad) throw invalid("records", `${bad.value} is not a valid ${type} value`);
}

const keyOf = ({ zone, id }: Pick<Rrset, "zone" | "id">) => `${zone}/${id}`;

/** Zones belong to the user, not to a stack, so tests add them directly. */
export function addZone(cloud: Cloud, name: string): Zone {
  const zone: Zone = {
    ...cloud.identity(name),
    mode: "primary",
    ttl: 3600,
    status: "ok",
    registrar: "other",
    record_count: 0,
    protection: { delete: false },
    authoritative_nameservers: { assigned: ["hydrogen.ns.hetzner.com."], delegated: [], delegation_last_check: null },
  };
  cloud.project.zones.set(zone.id, zone);
  return zone;
}

export function zoneRoutes(cloud: Cloud): Routes {
  const { zones, rrsets } = cloud.project;
  const within = (zone: Zone) => [...rrsets.values()].filter((rrset) => rrset.zone === zone.id);
  const counted = (zone: Zone) => ({ ...zone, record_count: within(zone).flatMap((rrset) => rrset.records).length });
  const zoneOf = ({ params: [key] }: Request) =>
    [...zones.values()].find(({ id, name }) => name === key || String(id) === key) ?? notFound("zone");
  const rrsetOf = (request: Request) =>
    rrsets.get(keyOf({ zone: zoneOf(request).id, id: request.params.slice(1).join("/") })) ?? notFound("rrset");

  function change(command: string, plan: (rrset: Rrset, body: unknown) => Steps): Handler {
    return (request) => {
      const rrset = rrsetOf(request);
      const action = cloud.actions.run(command, { type: "zone", id: rrset.zone }, plan(rrset, request.body));
      return new Reply(201, { action });
    };
  }

  return {
    "GET /zones": ({ query }) => list("zones", [...zones.values()].map(counted), query, ["name", "mode"]),
    "GET /zones/*": (request) => ({ zone: counted(zoneOf(request)) }),
    "GET /zones/*/rrsets": (request) => list("rrsets", within(zoneOf(request)), request.query, ["name", "type"]),
    "POST /zones/*/rrsets": (request) => {
      const [zone, input] = [zoneOf(request), parse(creation, request.body)];
      const rrset: Rrset = {
        ...input,
        id: `${input.name}/${input.type}`,
        zone: zone.id,
        protection: { change: false },
      };
      requireValues(rrset);
      if (rrsets.has(keyOf(rrset))) throw taken("name");
      rrsets.set(keyOf(rrset), rrset);
      return { rrset, action: cloud.actions.run("create_rrset", { type: "zone", id: zone.id }) };
    },
    "GET /zones/*/rrsets/*/*": (request) => ({ rrset: rrsetOf(request) }),
    "PUT /zones/*/rrsets/*/*": (request) => ({
      rrset: Object.assign(rrsetOf(request), parse(z.object({ labels }).partial(), request.body)),
    }),
    "DELETE /zones/*/rrsets/*/*": change("delete_rrset", (rrset) => ({ finish: () => rrsets.delete(keyOf(rrset)) })),
    "POST /zones/*/rrsets/*/*/actions/set_records": change("set_rrset_records", (rrset, body) => {
      const input = parse(z.object({ records }), body);
      requireValues({ ...rrset, ...input });
      return { finish: () => Object.assign(rrset, input) };
    }),
    "POST /zones/*/rrsets/*/*/actions/change_ttl": change("change_rrset_ttl", (rrset, body) => {
      const input = parse(z.object({ ttl }), body);
      return { finish: () => Object.assign(rrset, input) };
    }),
  };
}
