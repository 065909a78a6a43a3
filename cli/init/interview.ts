/** The questions that decide a fleet. */
import { domain } from "../../config/schema/domain";
import { serverType, type Location } from "../../config/schema/fleet";
import { integer, oneOf } from "../../config/values";
import { describeProblem, suggest } from "../../config/values/problems";
import type { NeedFlags } from "./needs";
import { showOffers, type Layout, type Offer, type Offers } from "./offers";
import { COMFORTABLE_GB, LOCATIONS, MAX_WORKERS, propose } from "./proposal";
import { answer, readWith, type Dialogue } from "./questions";

export interface Flags extends NeedFlags {
  workers?: string;
  location?: string;
  serverType?: string;
  controlType?: string;
  domain?: string;
}

const readLocation = oneOf("a Hetzner location", LOCATIONS);

/** The cheapest fleet that holds the stack's numbers and agrees with the flags. A flag that is wrong is refused later. */
function proposal(offers: Offers, flags: Flags, workers?: number): Layout | undefined {
  if (!offers.needs) return undefined;
  const fixed = {
    location: readLocation.safeParse(flags.location).data,
    serverType: serverType.safeParse(flags.serverType).data,
    controlType: serverType.safeParse(flags.controlType).data,
  };
  const isBound = Object.values(fixed).some(Boolean);
  return propose(offers, { ...fixed, workers }) ?? (isBound ? propose(offers, { workers }) : undefined);
}

function askLocation(
  dialogue: Dialogue,
  offers: Offers,
  workers: number,
  flags: Flags,
  proposed?: Location,
): Promise<Location> {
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
    fallback: proposed ?? open.find((location) => wanted && fits(location, wanted)) ?? first,
    read(text) {
      const location = readWith(readLocation, text);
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
  // Without numbers to go by, workers are at least to hold a desktop.
  const holdsDesktop = ({ name }: Offer) => offers.holdsDesktop({ ...layout, serverType: name });
  const roomy = key === "serverType" && layout.workers > 0 && !offers.needs ? fitting.find(holdsDesktop) : undefined;
  return answer(dialogue, {
    flag: key === "controlType" ? "--control-type" : "--server-type",
    given: flags[key],
    menu: [`In stock in ${layout.location}, and large enough:`, ...showOffers(fitting, catalog.currency)],
    prompt: `Type of ${role}`,
    fallback: (roomy ?? fitting.find(({ memoryGb }) => memoryGb >= COMFORTABLE_GB))?.name ?? names[0] ?? "",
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
  const best = proposal(offers, flags);
  if (offers.needs && !best && flags.workers === undefined) {
    throw new Error(
      `No fleet in stock holds that many with ${MAX_WORKERS} workers; lower the numbers, or use several stacks.`,
    );
  }
  const workers = await answer(dialogue, {
    flag: "--workers",
    given: flags.workers,
    menu: [
      "With 0 workers, one server does everything and holds the only copy of the data.",
      "Workers come with 3 control-plane servers. With 3 or more, the stack survives the loss of any server.",
      ...(best
        ? [
            `The cheapest such fleet that holds your numbers has ${best.workers} x ${best.serverType} in ${best.location}.`,
          ]
        : []),
    ],
    prompt: "Workers",
    fallback: String(best?.workers ?? (flags.controlType === undefined ? 0 : 3)),
    read(text) {
      const count = readWith(integer(0, MAX_WORKERS), text);
      if (!best || count >= best.workers || proposal(offers, flags, count)) return count;
      throw new Error(`is too few for those numbers with any type in stock; the cheapest fleet has ${best.workers}`);
    },
  });
  if (workers === 0 && flags.controlType !== undefined) {
    throw new Error("--control-type needs --workers of 1 or more; a single server's type is --server-type.");
  }
  const proposed = workers === best?.workers ? best : proposal(offers, flags, workers);
  const location = await askLocation(dialogue, offers, workers, flags, proposed?.location);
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
