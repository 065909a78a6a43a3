import Ajv from "ajv";
import addFormats from "ajv-formats";
import { readReference } from "./reference";

export interface Exchange {
  method: string;
  path: string;
  body?: unknown;
  status: number;
  reply?: unknown;
}

interface Content {
  content?: { "application/json": { schema: { $ref: string } } };
}
interface Operation {
  requestBody?: Content;
  responses: Partial<Record<string, Content>>;
}
interface Spec {
  paths: Record<string, Partial<Record<string, Operation>>>;
}

/** Where the simulator or the provider departs from the specification on purpose, as patterns of complaints. */
const EXCEPTIONS: Record<string, RegExp> = {
  "datacenters have since left servers": / reply .* required property 'datacenter'$/,
  "`deprecation` has since replaced `deprecated`": / reply .* required property 'deprecated'$/,
  "deleting a balancer has since gained an action": /^DELETE \/load_balancers\/\{id\} has no status 201$/,
  "the recorded prices no longer have the single floating IP": /^GET \/pricing reply .* 'floating_ip'$/,
  "the official provider sends ids where the specification has strings":
    /^POST \/servers request \/(image|ssh_keys\/\d+) must be string$/,
  "the official provider leaves defaults to the API":
    /add_service request +must have required property 'proxyprotocol'$/,
};

/** Ajv knows `nullable` only beside a `type`. */
function spellOutNullable(_key: string, node: unknown): unknown {
  if (typeof node !== "object" || node === null || !("nullable" in node) || "type" in node) return node;
  const { nullable, ...schema } = node;
  return nullable ? { if: { type: "null" }, else: schema } : schema;
}

const spec = JSON.parse(JSON.stringify(readReference("openapi")), spellOutNullable) as Spec;
const ajv = addFormats(new Ajv({ strict: false, allErrors: true, logger: false })).addSchema(spec, "spec");

function complaints(content: Content | undefined, value: unknown): string[] {
  const schema = content?.content?.["application/json"].schema;
  if (!schema) return value === undefined || JSON.stringify(value) === "{}" ? [] : ["has a body"];
  ajv.validate(`spec${schema.$ref}`, value);
  return (ajv.errors ?? [])
    .filter(({ keyword }) => keyword !== "if")
    .map(({ instancePath, message = "" }) => `${instancePath} ${message}`);
}

function check({ method, path, body, status, reply }: Exchange): string[] {
  const [bare = ""] = path.split("?");
  const template = Object.keys(spec.paths).find(
    (key) => spec.paths[key]?.[method.toLowerCase()] && new RegExp(`^${key.replace(/\{\w+\}/g, "[^/]+")}$`).test(bare),
  );
  const operation = spec.paths[template ?? ""]?.[method.toLowerCase()];
  if (!template || !operation) return [`${method} ${bare} is not in the specification`];
  const response = operation.responses[status];
  const problems = complaints(operation.requestBody, body).map((problem) => `request ${problem}`);
  if (response) problems.push(...complaints(response, reply).map((problem) => `reply ${problem}`));
  else if (status < 400) problems.push(`has no status ${status}`);
  return problems.map((problem) => `${method} ${template} ${problem}`);
}

/** How these exchanges depart from Hetzner's OpenAPI specification, but for the known exceptions. */
export function violations(exchanges: Exchange[]): string[] {
  const all = new Set(exchanges.flatMap(check));
  return [...all].filter((problem) => !Object.values(EXCEPTIONS).some((known) => known.test(problem)));
}
