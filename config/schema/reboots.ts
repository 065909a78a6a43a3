/** When nodes may reboot. */
import { defaulted, flag, list, scalar } from "../values";
import { rule, type Rule } from "./rule";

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

const windowIsOpen = rule(["reboots"], function* ({ reboots: { start, end } }) {
  if (start === end) yield { key: "reboots.end", value: end, fix: "the same as reboots.start; leave an hour or more" };
});

export const REBOOT_RULES: Rule[] = [windowIsOpen];
