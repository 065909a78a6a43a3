/** Work on single nodes, and when nodes may reboot. */
import { defaulted, dictionary, flag, integer, list, readInteger, scalar, section } from "../values";
import { osImage, serverType } from "./fleet";

/** Each number stands for another server. `true` is 1, and `false` is 0, the one that the pool describes. */
const replacement = scalar("but must be true, or a number to raise at each replacement", (text) => {
  const chosen = flag.safeParse(text).data;
  return readInteger(text) ?? (chosen === undefined ? undefined : Number(chosen));
});

const actions = section({
  cordon: flag.default(false).describe("Whether the node takes no new pods."),
  drain: flag.default(false).describe("Whether its pods are moved away too."),
  graceSeconds: integer(0, 86_400).default(300).describe("How long a drain waits for pods to end by themselves."),
  replace: replacement.default(0).describe("Raise it to replace this node alone."),
  serverType: serverType.optional().describe("A server type other than its pool's."),
  image: osImage.optional().describe("An image other than its pool's."),
});

export const NO_ACTIONS = actions.parse({});

// rules.ts checks the keys, since it knows the pools.
export const nodes = dictionary("{ workers-2: { drain: true } }", () => undefined, actions).describe(
  "Work on single nodes, keyed by pool and slot, such as workers-2.",
);

const DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

const day = scalar("but must be a day of the week, such as sunday", (text) =>
  text.length < 2 ? undefined : DAYS.find((name) => name.startsWith(text.toLowerCase())),
);

const time = scalar('but must be a time of day in quotes, such as "02:30"', (text) =>
  /^([01]?\d|2[0-3]):[0-5]\d$/.test(text) ? text.padStart(5, "0") : undefined,
);

const timeZone = scalar("but must be a time zone such as Europe/Berlin", (text) => {
  try {
    return /^[a-z]/i.test(text)
      ? new Intl.DateTimeFormat("en", { timeZone: text }).resolvedOptions().timeZone
      : undefined;
  } catch {
    return undefined;
  }
});

export const reboots = defaulted({
  enabled: flag.default(true).describe("Whether nodes that need a reboot get one, one at a time."),
  days: list(day)
    .refine((all) => all.length > 0, { error: "but must name a day; to stop reboots, set reboots.enabled to false" })
    .default(["sunday"])
    .describe("The days on which they may."),
  start: time.default("02:00").describe("When the window opens."),
  end: time.default("06:00").describe("When the window closes."),
  timeZone: timeZone.default("UTC").describe("The time zone of the window."),
}).describe("Reboots after security updates.");
