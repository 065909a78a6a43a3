/** The order in which k3s, Longhorn and cert-manager can move, by the rules that `up` holds a stack to. */
import { isOlder, longhornMinors, versionParts } from "../../config/schema/release";
import { minorOf } from "../../plan/checks/upgrade";
import { agree, oldestFirst, type Path } from "./newer-offers";

const TITLES = { longhorn: "Longhorn", k3s: "k3s", certManager: "cert-manager" };
export type Part = keyof typeof TITLES;
type Versions = Record<Part, string>;

/** The newest release of each minor version, from the present one on. */
function stops(published: string[], now: string): string[] {
  const later = oldestFirst(published.filter((version) => isOlder(now, version)));
  return later.filter((version, i) => !agree(version, later[i + 1] ?? "", 2));
}

/** @param limited whether Longhorn and k3s limit each other, which they do unless the cluster is someone else's */
function obstacle(part: Part, next: string, at: Versions, limited: boolean): string | undefined {
  const [major = 0, minor = 0] = versionParts(at[part]);
  if (!agree(next, at[part], 1)) return "it is a new major version";
  if (minorOf(next) > minor + 1) return `v${major}.${minor + 1} must come first`;
  if (part === "certManager") return undefined;
  const after: Versions = { ...at, [part]: next };
  const { longhorn, k3s } = after;
  const supported = longhornMinors(longhorn);
  if (!supported) return "this clawfleet does not know that minor version; upgrade clawfleet first";
  const [oldest, newest] = supported;
  if (limited && minorOf(k3s) > newest) return `Longhorn ${longhorn} supports Kubernetes only up to 1.${newest}`;
  return limited && minorOf(k3s) < oldest ? `it needs Kubernetes 1.${oldest} or later` : undefined;
}

/** @param published the releases of the parts that the stack has */
export function clusterPath(release: Versions, published: Partial<Record<Part, string[]>>, limited: boolean): Path {
  const at = { ...release };
  const parts = Object.keys(TITLES) as Part[];
  const offersOf = (part: Part) =>
    stops(published[part] ?? [], at[part]).map((value) => {
      const offer = { key: `release.${part}`, value, now: at[part] };
      return { part, offer: { ...offer, heldBack: obstacle(part, value, at, limited) } };
    });
  const steps = [];
  // Longhorn goes first whenever it can, since it decides how far k3s may go.
  for (;;) {
    const next = parts.flatMap((part) => offersOf(part).slice(0, 1)).find(({ offer }) => !offer.heldBack);
    if (!next) return { steps, heldBack: parts.flatMap(offersOf).map(({ offer }) => offer) };
    steps.push({ title: TITLES[next.part], offers: [next.offer] });
    at[next.part] = next.offer.value;
  }
}
