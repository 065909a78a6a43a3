/** Asks Hetzner and the user, and writes the stack file. */
import { tokenProblems, type HetznerAccess } from "../../config/environment/hetzner";
import { commandLine, IS_INSTALLED } from "../../config/environment/invocation";
import { defaultName, parseConfig } from "../../config/parse";
import { withStandIns } from "../../config/stack-file/encrypted";
import { fromJson } from "../../config/values";
import { ConfigError } from "../../config/values/problems";
import { lookUpProject } from "../../operations/hetzner/look-up";
import { describeRoom } from "../../plan/capacity/output";
import type { HetznerProject } from "../../plan/fleet/project";
import { check } from "../pin/commands";
import type { Mirrors } from "../pin/mirrors";
import { architecturesOf } from "../pin/resolve";
import { indent } from "../shared/table";
import type { StackFile } from "../stack-file";
import { readAddOnImages } from "../stack-file/add-on-images";
import { askDomain, askLayout, type Flags } from "./interview";
import { askNeeds } from "./needs";
import { Offers, showCost, type Layout, type Settings } from "./offers";
import type { Dialogue } from "./questions";

export interface InitOptions extends Flags {
  force?: boolean;
  /** @default true with workers or with numbers to hold, unless the file says otherwise */
  protect?: boolean;
  mirrors: Mirrors;
  /** From the environment. The token is empty if there is none. */
  hetzner: HetznerAccess;
}

const HOME = IS_INSTALLED ? "node_modules/clawfleet/" : "";
const SCHEMA_LINE = `# yaml-language-server: $schema=./${HOME}stack.schema.json`;
const WHERE = "make one with Read & Write under Security > API tokens in the Hetzner console";

async function agrees({ ask }: Dialogue, question: string, fallback: boolean): Promise<boolean> {
  const reply = (await ask?.(`${question} [${fallback ? "Y/n" : "y/N"}] `))?.trim();
  return reply ? /^y(es)?$/i.test(reply) : fallback;
}

/** Reads stock and prices, after asking for the token if the environment has none. */
async function askHetzner(dialogue: Dialogue, hetzner: HetznerAccess, name: string): Promise<HetznerProject> {
  const typed = hetzner.token || (await dialogue.ask?.("Hetzner API token (not shown): ", true));
  if (!typed) throw new Error(`There is no token; ${WHERE}, and put it in HCLOUD_TOKEN.`);
  const access = { ...hetzner, token: typed.trim() };
  if (tokenProblems(access).length > 0) {
    throw new Error(`The token has ${access.token.length} characters, but must have 64 and no space; ${WHERE}.`);
  }
  return lookUpProject(access, { name, dns: undefined }).catch((error: unknown) => {
    throw error instanceof ConfigError ? new Error(`Hetzner does not accept the token; ${WHERE}.`) : error;
  });
}

/** What stays of an existing file and bears on the plan. Secrets do not, and only Pulumi can read them. */
function keptSettings(file: StackFile): Settings {
  const ignored = ["controlPlane", "nodePools", "nodes", "tls", "secrets"];
  const kept = Object.entries(withStandIns(file.settings).settings).filter(([key]) => !ignored.includes(key));
  const name = defaultName(file.project, file.stack);
  return { name, ...Object.fromEntries(kept.map(([key, value]) => [key, fromJson(value)])) };
}

function write(file: StackFile, layout: Layout, settings: Settings): void {
  for (const [key, value] of Object.entries(settings)) file.set(key, value);
  const summary =
    layout.workers === 0
      ? "One server for everything. Its disk holds the only copy of the data."
      : "A control plane of three, and a pool of workers that hold the data.";
  // A comment right above `config:` describes the fleet that is being replaced.
  file.text = file.text.replace(/^(?:#(?! yaml-language-server:).*\r?\n)*(config:.*(\r?\n))/m, `# ${summary}$2$1`);
  if (!file.text.includes("# yaml-language-server:")) file.text = file.text.replace(/.*(\r?\n)/, `${SCHEMA_LINE}$1$&`);
  file.save();
}

function nextCommands({ stack, config, settings }: StackFile, { hetzner }: InitOptions, hasDomain: boolean): string[] {
  // One in the file would win over the environment's, also where that may only read.
  const token = hetzner.token || "hcloud:token" in config ? [] : ["pulumi config set --secret hcloud:token"];
  const commands = [`pulumi stack select --create ${stack}`, ...token, commandLine("pin", stack), "pulumi up"];
  const dns = hasDomain
    ? "DNS: point the domain at the output webAddresses, or set dns.zone if Hetzner has the zone"
    : "DNS: set domain, and point it at the output webAddresses; until then browsers warn of the certificate";
  const advice = [
    ...(settings.backups ? [] : ["Backups: nothing is backed up until backups names an S3 bucket"]),
    ...(settings.monitoring ? [] : ["Alerts: nobody is told of trouble until monitoring names a receiver"]),
    ...(settings.dns ? [] : [dns]),
  ];
  const section = (title: string, lines: string[]) => (lines.length > 0 ? ["", title, ...lines.map(indent)] : []);
  return [
    ...section("Next:", commands),
    ...section("Before people rely on it:", advice),
    "",
    `${HOME}docs/production.md has every step, from a place for Pulumi's state to the first user.`,
  ];
}

export async function init(dialogue: Dialogue, file: StackFile, options: InitOptions): Promise<void> {
  const say = (...lines: string[]) => dialogue.say(lines.join("\n"));
  const replace = `${file.name} exists. Replace its servers, and keep its other settings?`;
  if (file.exists && !options.force && !(await agrees(dialogue, replace, false))) {
    throw new Error(
      `${file.name} exists, and is unchanged; name another stack, or add --force to replace its servers.`,
    );
  }
  const kept = keptSettings(file);
  const { name, capacity: current } = parseConfig(kept).config;
  const hetzner = await askHetzner(dialogue, options.hetzner, name);
  if (hetzner.fleet.servers.length > 0) {
    throw new Error(
      `${name} has servers at Hetzner, which a new fleet would replace; name another stack, or edit its file.`,
    );
  }

  const needs = await askNeeds(dialogue, options, current);
  const offers = new Offers(hetzner, kept, needs);
  const layout = await askLayout(dialogue, offers, options);
  const domain = await askDomain(dialogue, options, file.settings.domain);
  const { config, cost, capacity } = offers.plan(layout);
  say("", ...showCost(cost), "", describeRoom(capacity), "");
  if (!(await agrees(dialogue, `Write ${file.name}?`, true))) throw new Error("Stopped; nothing was written.");
  const isMeantToLast = layout.workers > 0 || needs !== undefined;
  const protect = options.protect ?? (isMeantToLast && !("protect" in kept) ? true : undefined);
  write(file, layout, {
    ...offers.settings(layout),
    ...(domain && { domain }),
    ...(protect !== undefined && { protect }),
  });
  say(`Wrote ${file.name}, without the token. Nothing is ordered before \`pulumi up\`.`);
  if (protect) say("It is protected: `pulumi destroy` is refused until you set protect to false and run `pulumi up`.");

  const next = nextCommands(file, options, domain !== undefined);
  // After writing, since the cure for a missing image is an edit of the file.
  const architectures = architecturesOf(config, hetzner.catalog);
  const request = { mirrors: options.mirrors, architectures, addOnImages: readAddOnImages(file) };
  const verdict = await check(file.stack, config.release, request).catch((error: unknown) => {
    const advice = `Mend that first; \`${commandLine("pin", "--check", file.stack)}\` checks again.`;
    throw new Error([(error as Error).message, advice, ...next].join("\n"));
  });
  say(...verdict, ...next);
}
