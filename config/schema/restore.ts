/** The backup that a stack starts from, or that its database goes back to. */
import { commandLine } from "../environment/invocation";
import { flag, integer, matching, Refusal, scalar, section } from "../values";
import { HIDDEN } from "../values/problems";
import { readTime } from "../values/times";
import { folder, PREFIX_DEPTH } from "./backups";
import { generation } from "./fleet";
import { rule, type Rule } from "./rule";
import { BUCKET_KEYS } from "./s3";

const DUMP_ID = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z-([a-z]+)$/;

/** When the dump with this id began, or undefined if the text is not a dump's id. */
export function timeOfDump(id: string): string | undefined {
  return DUMP_ID.test(id) ? id.replace(DUMP_ID, "$1-$2-$3T$4:$5:$6.000Z") : undefined;
}

function readDumpId(text: string): string | undefined {
  const id = text.replace(/\.(sql\.gz(\.enc)?|json)$/, "");
  return DUMP_ID.test(id) ? id : undefined;
}

/** A date alone means the end of that day. */
function readMoment(typed: string): string | Refusal | undefined {
  // Pulumi rewrites a time without quotes as Go prints it, and a day alone as its midnight.
  const [, midnight] = /^(\S+) 00:00:00 \+0000 UTC$/.exec(typed) ?? [];
  if (midnight) {
    return new Refusal(
      `which may be Pulumi's spelling of a whole day; write "${midnight}" for its end or "${midnight}T00:00Z" for its start, with the quotes`,
    );
  }
  return readTime(typed, "23:59:59");
}

const LIST = `\`${commandLine("backup", "list")}\``;
const AN_ID = "the id of a dump, such as 20261225T060000Z-scheduled";
const elsewhere = (what: string): string => `${what}, if the backup is not where \`backups\` points.`;

export const restore = section({
  from: folder(PREFIX_DEPTH + 1)
    .optional()
    .describe("The folder of the stack that was backed up, or its prefix. By default the kit's, or this stack's own."),
  at: scalar(`but must be latest, a time such as 2026-12-25T06:00Z, or ${AN_ID}`, (text) =>
    /^latest$/i.test(text) ? "latest" : (readDumpId(text) ?? readMoment(text)),
  )
    .default("latest")
    .describe("Which backup: `latest`, the id of a dump, or a time that it must not be later than."),
  lookBackDays: integer(1, 3650)
    .default(7)
    .describe("A volume whose last backup is this much older than the dump counts as deleted, and is left out."),
  kit: matching(/\S/, "but must be a recovery kit's text or path")
    .optional()
    .describe("The recovery kit's text, or its path. Needed for another stack's encrypted volumes or dumps."),
  passphrase: matching(/\S/, "but must be the kit's passphrase")
    .optional()
    .describe("The kit's passphrase. Set it with --secret."),
  keepSecrets: flag
    .default(true)
    .describe("Whether the kit's passwords and tokens stay in use. Turn it off for a clone."),
  database: scalar(`but must be ${AN_ID}; ${LIST} shows them`, readDumpId)
    .optional()
    .describe("The id of a dump. Replaces the database with it and touches nothing else, also on a live stack."),
  generation: generation.describe("Raise it to load the same `database` again."),
  endpoint: BUCKET_KEYS.endpoint.optional().describe(elsewhere("The S3 server")),
  bucket: BUCKET_KEYS.bucket.optional().describe(elsewhere("The bucket")),
  region: BUCKET_KEYS.region.optional().describe(elsewhere("The region")),
  accessKey: BUCKET_KEYS.accessKey.optional().describe(elsewhere("An access key that can read")),
  secretKey: BUCKET_KEYS.secretKey.optional().describe(elsewhere("Its secret key")),
})
  .optional()
  .describe("The backup that a new stack starts from, or the dump that a live stack's database goes back to.");

const restoreIsWhole = rule(["restore", "backups"], function* ({ restore: given, backups }) {
  if (!given) return;
  if (!backups) {
    const fix = "but a restore reads its bucket and keys, and the restored stack needs backups of its own; set it";
    yield { key: "backups", value: undefined, fix };
  }
  for (const [one, other] of [["kit", "passphrase"] as const, ["accessKey", "secretKey"] as const]) {
    if (!given[one] === !given[other]) continue;
    const fix = `but restore.${one} and restore.${other} go together; set both or neither`;
    yield { key: `restore.${given[one] ? other : one}`, value: undefined, fix };
  }
  if (!given.database && !given.from && !given.kit) {
    const fix = `but a restore needs its source; name a folder that ${LIST} shows, or set restore.kit`;
    yield { key: "restore.from", value: undefined, fix };
  }
  if (!given.database) return;
  if (given.at !== "latest") {
    const fix = "but restore.database names one dump and restores nothing else; remove one of the two";
    yield { key: "restore.at", value: HIDDEN, fix };
  }
  if (given.kit && !given.from) {
    const fix = "but with restore.database it only opens another stack's dump; remove it, or set restore.from";
    yield { key: "restore.kit", value: HIDDEN, fix };
  }
});

export const RESTORE_RULES: Rule[] = [restoreIsWhole];
