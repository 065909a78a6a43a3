import type { z } from "zod";

const STATUS: Record<string, number> = {
  json_error: 400,
  unauthorized: 401,
  token_readonly: 401,
  forbidden: 403,
  resource_limit_exceeded: 403,
  not_found: 404,
  firewall_resource_not_found: 404,
  uniqueness_error: 409,
  conflict: 409,
  deprecated_api_endpoint: 410,
  resource_unavailable: 412,
  source_port_already_used: 412,
  locked: 423,
  protected: 423,
  rate_limit_exceeded: 429,
  server_error: 500,
  bad_gateway: 502,
  unavailable: 503,
  timeout: 504,
};

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly details: object | null = null,
    readonly status = STATUS[code] ?? 422,
  ) {
    super(message);
  }
}

export function invalid(field: string, problem: string): ApiError {
  return new ApiError("invalid_input", `invalid input in field '${field}': ${problem}`, {
    fields: [{ name: field, messages: [problem] }],
  });
}

export function taken(field: string): ApiError {
  return new ApiError("uniqueness_error", `${field} is already used`, { fields: [{ name: field }] });
}

export function notFound(what: string): never {
  throw new ApiError("not_found", `${what} not found`);
}

export function parse<T>(schema: z.ZodType<T>, body: unknown): T {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw invalid(issue?.path.join(".") ?? "", issue?.message ?? "invalid");
}

export function refuseIfProtected(item: { name: string; protection: { delete: boolean } }): void {
  if (item.protection.delete) throw new ApiError("protected", `${item.name} is protected from deletion`);
}
