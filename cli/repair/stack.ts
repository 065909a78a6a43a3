/** What `repair` asks of the Pulumi CLI. */
import { z } from "zod";
import { pulumi, PulumiFailure } from "../shared/pulumi";
import { exportedState, isAtHetzner, resource, type Resource, type State } from "./state";

export interface StackStore {
  read(): Promise<State>;
  write(state: State): Promise<void>;
  refresh(urns: string[]): Promise<void>;
  /** The Hetzner objects that an `up` would create, as far as its preview gets, and why it got no further. */
  preview(): Promise<{ creates: Resource[]; errors: string[] }>;
  /** The resources of each of the project's other stacks, by its name. */
  others(): Promise<Map<string, Resource[]>>;
}

const previewed = z.object({
  steps: z.array(z.object({ op: z.string(), newState: resource.optional() })).default([]),
  diagnostics: z.array(z.object({ severity: z.string(), message: z.string() })).default([]),
});
const stackList = z.array(z.object({ name: z.string(), current: z.boolean().default(false) }));

export function stackStore(stack: string | undefined): StackStore {
  const exported = async (name: string | undefined, ...flags: string[]) =>
    exportedState.parse(JSON.parse(await pulumi(name, ["stack", "export", ...flags])));
  return {
    // The secrets pass only through pipes, and the import encrypts them again.
    read: () => exported(stack, "--show-secrets"),
    async write(state) {
      await pulumi(stack, ["stack", "import"], JSON.stringify(state));
    },
    async refresh(urns) {
      // Targeted, since a whole refresh fails while the cluster is down.
      const targets = urns.flatMap((urn) => ["--target", urn]);
      if (urns.length > 0) await pulumi(stack, ["refresh", "--yes", "--skip-preview", ...targets]);
    },
    async preview() {
      // It fails as long as an object is missing from the state, and still lists its steps.
      const text = await pulumi(stack, ["preview", "--json"]).catch((error: unknown) => {
        if (error instanceof PulumiFailure && error.stdout.startsWith("{")) return error.stdout;
        throw error;
      });
      const { steps, diagnostics } = previewed.parse(JSON.parse(text));
      return {
        creates: steps.flatMap(({ op, newState }) =>
          op === "create" && newState && isAtHetzner(newState) ? newState : [],
        ),
        errors: diagnostics.flatMap(({ severity, message }) => (severity === "error" ? message.trim() : [])),
      };
    },
    async others() {
      const all = stackList.parse(JSON.parse(await pulumi(undefined, ["stack", "ls", "--json"])));
      const names = all.filter(({ name, current }) => (stack ? name !== stack : !current)).map(({ name }) => name);
      const read = async (name: string) => [name, (await exported(name)).deployment.resources] as const;
      return new Map(await Promise.all(names.map(read)));
    },
  };
}
