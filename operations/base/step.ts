import type { HetznerApi } from "../hetzner/api";

export interface StepContext {
  /** With the token that config holds now, which is therefore never in a step's state. */
  hetzner: HetznerApi;
}

type Reason = string | undefined;

/** What a step does. It runs in Pulumi's dynamic provider process, not in the program. */
export interface StepLogic<Inputs, Outputs extends object = object> {
  /** Runs in previews too, where inputs from other resources may be unknown. Returns the reason to stop, if any. */
  refuse?(olds: Inputs | undefined, news: Inputs, context: StepContext): Reason | Promise<Reason>;
  /** The inputs to go on with and to save, where they are not `news`. Even a step that does not run saves them. */
  keep?(olds: Inputs | undefined, news: Inputs): Inputs;
  /** Whether to run again, in place of a comparison of the inputs. Throws to refuse what only the outputs can tell. */
  changed?(state: Inputs & Outputs, news: Inputs): boolean;
  /** Creates the step, or updates it from `olds`. */
  apply(news: Inputs, olds: (Inputs & Outputs) | undefined, context: StepContext): Promise<Outputs>;
  refresh?(state: Inputs & Outputs): Promise<Partial<Outputs>>;
  remove?(state: Inputs & Outputs, context: StepContext): Promise<void>;
  /** Inputs whose change alone is no reason to run again. */
  incidental?: (keyof Inputs)[];
  /** With this, a failed create stays in state, to be updated or removed by the next run. It tells such a state. */
  unfinished?(state: Inputs & Partial<Outputs>): boolean;
}

/** What a step sees of a value that a preview does not know yet. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
