/** The questions that decide a fleet. */
import type { z } from "zod";
import { domain } from "../../config/schema/domain";
import { MAX_SERVERS, serverType, ZONES, type Location } from "../../config/schema/fleet";
import { integer, oneOf } from "../../config/values";
import { describeProblem, suggest } from "../../config/values/problems";
import { showOffers, type Layout, type Offers } from "./offers";
import { answer, type Dialogue } from "./questions";

export interface Flags {
  workers?: string;
  location?: string;
  serverType?: string;
  controlType?: string;
  domain?: string;
}

/** The planner lets a control plane have 2 GB, which leaves etcd no room to grow. */
const COMFORTABLE_GB = 4;
const LOCATIONS = Object.keys(ZONES) as Location[];

function readWith<T>(schema: z.ZodType<T>, text: string): T {
  const result = schema.safeParse(text);
  if (result.success) return result.data;
  throw new Error(result.error.issues[0]?.message.replace(/^(but|which) /, ""));
}

function askLocation(dialogue: Dialogue, offers: Offers, workers: number, flags: Flags): Promise<Location> {
  const fits = (location: Location, type: string) => offers.fits({ location, workers, serverType: type });
  const open = LOCATIONS.filter((location) => offers.inStock(location).findLast(({ name }) => fits(location, name)));
  const [first] = open;
  if (!first) {
    const [location = "fsn1"] = LOCATIONS.filter((one) => offers.inStock(one).length > 0);
    const problems = offers.layoutProblems({
      location,
      workers,
      serverType: offers.inStock(location).at(-1)?.name ?? "cpx32",
    });
    throw new Error(
      ["No server type in stock anywhere makes this fleet:", ...problems.map(describeProblem)].join("\n  - "),
    );
  }
  const wanted = serverType.safeParse(flags.serverType).data;
  return answer(dialogue, {
    flag: "--location",
    given: flags.location,
    prompt: `Location (${open.join(", ")})`,
    fallback: open.find((location) => wanted && fits(location, wanted)) ?? first,
    read(text) {
      const location = readWith(oneOf("a Hetzner location", LOCATIONS), text);
      if (open.includes(location)) return location;
      throw new Error(`has nothing in stock that fits; use one of ${open.join(", ")}`);
    },
  });
}

function askType(dialogue: Dialogue, offers: Offers, layout: Layout, key: "serverType" | "controlType", flags: Flags) {
  const { catalog } = offers.hetzner;
  const inStock = offers.inStock(layout.location);
  const fitting = inStock.filter(({ name }) => offers.fits({ ...layout, [key]: name }));
  const names = fitting.map(({ name }) => name);
  const role =
    key === "controlType" ? "the 3 control-plane servers" : layout.workers > 0 ? "the workers" : "the server";
  return answer(dialogue, {
    flag: key === "controlType" ? "--control-type" : "--server-type",
    given: flags[key],
    menu: [`In stock in ${layout.location}, and large enough:`, ...showOffers(fitting, catalog.currency)],
    prompt: `Type of ${role}`,
    fallback: fitting.find(({ memoryGb }) => memoryGb >= COMFORTABLE_GB)?.name ?? names[0] ?? "",
    read(text) {
      const type = text.toLowerCase();
      if (names.includes(type)) return type;
      const known = catalog.serverTypes.find(({ name }) => name === type);
      if (!known) throw new Error(`is no server type; ${suggest(type, names)}`);
      const state = known.stock[layout.location] ?? "not offered";
      const reason = state === "available" ? `too small for ${role}` : `${state} in ${layout.location}`;
      throw new Error(`is ${reason}; use one of ${names.join(", ")}`);
    },
  });
}

export async function askLayout(dialogue: Dialogue, offers: Offers, flags: Flags): Promise<Layout> {
  const workers = await answer(dialogue, {
    flag: "--workers",
    given: flags.workers,
    menu: [
      "With 0 workers, one server does everything and holds the only copy of the data.",
      "Workers come with 3 control-plane servers. With 3 or more, the stack survives the loss of any server.",
    ],
    prompt: "Workers",
    fallback: flags.controlType === undefined ? "0" : "3",
    read: (text) => readWith(integer(0, MAX_SERVERS - 3), text),
  });
  if (workers === 0 && flags.controlType !== undefined) {
    throw new Error("--control-type needs --workers of 1 or more; a single server's type is --server-type.");
  }
  const location = await askLocation(dialogue, offers, workers, flags);
  const layout = { location, workers, serverType: "" };
  layout.serverType = await askType(dialogue, offers, layout, "serverType", flags);
  return workers === 0
    ? layout
    : { ...layout, controlType: await askType(dialogue, offers, layout, "controlType", flags) };
}

export function askDomain(dialogue: Dialogue, flags: Flags, current: unknown): Promise<string | undefined> {
  const fallback = typeof current === "string" ? current : "";
  return answer(dialogue, {
    flag: "--domain",
    given: flags.domain,
    prompt: `Domain, such as claw.example.com${fallback ? "" : " (Enter for none)"}`,
    fallback,
    read: (text) => (text === "" ? undefined : readWith(domain, text)),
  });
}
