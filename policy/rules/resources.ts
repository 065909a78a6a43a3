import type {
  ResourceValidationArgs,
  ResourceValidationPolicy,
  StackValidationArgs,
  StackValidationPolicy,
} from "@pulumi/policy";

/** The last part of a type, such as Server or Deployment. */
export const kindOf = ({ type }: { type: string }): string => type.slice(type.lastIndexOf(":") + 1);

export const outputOf = ({ resources }: StackValidationArgs, name: string): unknown =>
  resources.find(({ type }) => type === "pulumi:pulumi:Stack")?.props[name];

export type CountingPolicy = ResourceValidationPolicy & StackValidationPolicy;

/**
 * Judges how many resources match. A stack policy alone sees only outputs, and a preview has none for the objects of
 * a cluster that does not exist yet, so this looks at each resource's inputs as it is registered.
 */
export function counting(
  matches: (resource: ResourceValidationArgs) => boolean,
  problem: (count: number) => string | undefined,
): Pick<CountingPolicy, "validateResource" | "validateStack"> {
  const found = new Set<string>();
  return {
    validateResource(resource) {
      if (matches(resource)) found.add(resource.urn);
    },
    validateStack(_stack, report) {
      const message = problem(found.size);
      if (message) report(message);
    },
  };
}
