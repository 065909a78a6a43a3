/** What a run against the sandbox hands to the comment: data, since a fork could write any Markdown. */
import { compose } from "../../cli/report/compose";
import { toMarkdown } from "../../cli/report/markup";
import { failedPreview, parsePreview } from "../../cli/report/preview";
import { acknowledgedIn } from "../../cli/report/risks";

export const REHEARSAL = { preview: "preview.jsonl", acknowledged: "acknowledged.txt" };

/** @param read gives the text of a REHEARSAL file */
export function reportRehearsal(stack: string, read: (name: string) => string): { markdown: string; passed: boolean } {
  const preview = parsePreview(read(REHEARSAL.preview)) ?? failedPreview(stack, "It left no preview; see the log.");
  const acknowledged = acknowledgedIn(read(REHEARSAL.acknowledged), true);
  const { verdict, blocks } = compose({ ...preview, stack }, { acknowledged, env: {} });
  return { markdown: toMarkdown(blocks), passed: verdict === "fine" };
}
