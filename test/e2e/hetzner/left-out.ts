/** The traces that are not replayed, because the program cannot cause them and the stand-in does not have them. */
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { CHECKOUT } from "../../../sandbox/system/paths";

/** Resource types. Every data source (`getServerType` and so on) is left out too. */
export const LEFT_OUT_TYPES = ["PrimaryIp", "VolumeAttachment"];

/** Edits of the other types, by the input that they set. The stand-in refuses each, so a stack's test would fail. */
export const LEFT_OUT_EDITS = [
  "Firewall applyTos",
  "Server backups",
  "Server shutdownBeforeDeletion",
  // The program refuses to move a server between public and private.
  "Server publicNets",
  "ZoneRrset changeProtection",
];

/** The text of every component that uses the hcloud provider. */
export function hcloudComponents(): string {
  const dir = path.join(CHECKOUT, "components");
  return readdirSync(dir, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => readFileSync(path.join(dir, file), "utf8"))
    .filter((text) => text.includes("@pulumi/hcloud"))
    .join("\n");
}
