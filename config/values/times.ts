/**
 * Reads a time, which is in UTC unless it names a zone, and returns it in ISO form.
 * @param usualClock the time of day that a date alone stands for
 */
export function readTime(typed: string, usualClock: string): string | undefined {
  // Pulumi rewrites a time without quotes as Go prints it.
  const text = typed.replace(/ ([+-]\d\d)(\d\d) [\w+-]+$/, "$1:$2");
  const parts = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d:\d\d)?)?$/i.exec(text);
  const [, day = "", clock = usualClock, zone = "Z"] = parts ?? [];
  const time = new Date(`${day}T${clock}${/^[+-]/.test(zone) ? zone : "Z"}`);
  // February the 30th would pass for a day in March.
  return !Number.isNaN(time.getTime()) && new Date(day).toISOString().startsWith(day) ? time.toISOString() : undefined;
}
