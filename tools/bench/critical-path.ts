/** Seconds since the command began. */
export interface Span {
  start: number;
  end: number;
}

export interface StateResource {
  urn: string;
  type: string;
  custom?: boolean;
  id?: string;
  parent?: string;
  /** The provider's URN and id. */
  provider?: string;
  dependencies?: string[];
}

export interface Link extends Span {
  name: string;
  /** From the end of the link before it: the program's and the engine's own work, or a wait for a free slot. */
  gap: number;
}

const nameOf = ({ type, urn }: StateResource) => `${type.replace(/.*:/, "")} ${urn.replace(/.*::/, "")}`;

/** Walks back from the step that ended last, each time to the prerequisite that ended last. */
export function criticalPath(resources: StateResource[], spans: Map<string, Span>): Link[] {
  const byUrn = new Map(resources.map((resource) => [resource.urn, resource]));

  /** A component does nothing itself, but its children wait for what it waits for. */
  function prerequisites({ parent, provider, dependencies = [] }: StateResource): StateResource[] {
    const named = [parent, provider?.replace(/::[^:]*$/, ""), ...dependencies].flatMap(
      (urn) => byUrn.get(urn ?? "") ?? [],
    );
    return named.flatMap((resource) => (resource.custom ? resource : prerequisites(resource)));
  }

  function endingWith(candidates: StateResource[]): Link[] {
    const timed = candidates.flatMap((resource) => {
      const span = spans.get(resource.urn);
      return span && resource.custom ? { resource, span } : [];
    });
    const last = timed.sort((a, b) => a.span.end - b.span.end).at(-1);
    if (!last) return [];
    const before = endingWith(prerequisites(last.resource));
    return [...before, { name: nameOf(last.resource), ...last.span, gap: last.span.start - (before.at(-1)?.end ?? 0) }];
  }

  return endingWith(resources);
}
