import { isOlder, versionParts } from "../../config/schema/release";

/** A newer value for a config key. */
export interface Offer {
  key: string;
  value: string;
  /** The version that the stack has before it. */
  now: string;
  /** Why it cannot be taken, to follow "since". */
  heldBack?: string;
}

/** Offers that go into one `pulumi up`. */
export interface Step {
  title: string;
  offers: Offer[];
}

export interface Path {
  steps: Step[];
  heldBack: Offer[];
}

export const oldestFirst = (versions: string[]): string[] => versions.toSorted((a, b) => (isOlder(a, b) ? -1 : 1));

/** Whether two versions begin with the same `count` numbers. */
export const agree = (one: string, other: string, count: number): boolean =>
  versionParts(one).slice(0, count).join() === versionParts(other).slice(0, count).join();
