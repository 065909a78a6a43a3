import type { HetznerApi } from "../hetzner/api";

export interface StepContext {
  /** A client with the token that config holds now, so that the token is never in a step's state. */
  hetzner: HetznerApi;
}

type Reason = string | undefined;

/** What a step does. It runs in Pulumi's dynamic provider process, not in the program. */
export interface StepLogic<Inputs, Outputs extends object = object> {
  /** Runs in previews too, where inputs from other resources may be unknown. Returns the reason to stop, if any. */
  refuse?(olds: Inputs | undefined, news: Inputs, context: StepContext): Reason | Promise<Reason>;
  /** Returns the inputs to use and to save, in place of `news`. They are saved even if the step does not run. */
  keep?(olds: Inputs | undefined, news: Inputs): Inputs;
  /**
   * Decides whether to run again, in place of a comparison of the inputs. It throws to refuse an edit that only the
   * outputs show to be wrong.
   */
  changed?(state: Inputs & Outputs, news: Inputs): boolean;
  /** Creates the step, or updates it from `olds`. */
  apply(news: Inputs, olds: (Inputs & Outputs) | undefined, context: StepContext): Promise<Outputs>;
  refresh?(state: Inputs & Outputs): Promise<Partial<Outputs>>;
  remove?(state: Inputs & Outputs, context: StepContext): Promise<void>;
  /** Inputs whose change alone is no reason to run again. */
  incidental?: (keyof Inputs)[];
  /**
   * Tells whether a state is that of a create that failed. If a step has this method, such a create stays in state, to
   * be updated or removed by the next run.
   */
  unfinished?(state: Inputs & Partial<Outputs>): boolean;
}

/** What a step sees of a value that a preview does not know yet. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
