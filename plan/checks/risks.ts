/** Edits that may be intended, but that cost data when they are a slip. Each needs a key that confirms it. */
import type { Config } from "../../config/schema";
import type { Problem } from "../../config/values/problems";
import type { LiveFleet } from "../fleet/project";
import { goesBackFrom, tagOf } from "../kubernetes/images";
import { LABELS } from "../names/labels";
import { BUILT_IN, type Facts } from "./facts";

export interface Risks {
  images: { app: string; mysql: string };
  /** Where the app keeps skill packages: `BUILT_IN`, or a host and bucket. */
  store: string;
  /** The dump that is to replace the database. */
  dump?: string;
  hasBackups: boolean;
  confirm: Config["confirm"];
}

export function recordRisks({ release, objectStorage, restore, backups, confirm }: Config): Risks {
  const { app, mysql } = release.images;
  return {
    images: { app, mysql },
    store: objectStorage ? `${new URL(objectStorage.endpoint).host}/${objectStorage.bucket}` : BUILT_IN,
    ...(restore?.database && { dump: restore.database }),
    hasBackups: backups !== undefined,
    confirm,
  };
}

/** The later image that has run, if the edit goes back from it without a confirmation. */
export function unconfirmed(name: "app" | "mysql", { images, confirm }: Risks, { ran }: Facts): string | undefined {
  const from = goesBackFrom(ran?.[name] ?? [], images[name]);
  return from && confirm[`${name}From`] !== tagOf(from) ? from : undefined;
}

export function* riskViolations(risks: Risks, live: Facts): Iterable<Problem> {
  const app = unconfirmed("app", risks, live);
  if (app && !risks.dump) {
    const withDump = risks.hasBackups ? "set restore.database to the dump from before the upgrade, " : "";
    const fix =
      `but ${tagOf(app)} has migrated the database, and migrations do not run backwards; use ${app}, ` +
      `${withDump}or set confirm.appFrom to ${tagOf(app)} to keep the database as it is`;
    yield { key: "release.images.app", value: risks.images.app, fix };
  }
  const mysql = unconfirmed("mysql", risks, live);
  if (mysql) {
    const fix =
      `but ${tagOf(mysql)} has run on the data, and an earlier MySQL may refuse that; use ${mysql}, ` +
      `or set confirm.mysqlFrom to ${tagOf(mysql)}`;
    yield { key: "release.images.mysql", value: risks.images.mysql, fix };
  }
  const { store = BUILT_IN } = live;
  // The built-in store still has its packages for as long as the move away from it is unfinished.
  const isUndo = risks.store === BUILT_IN && live.claims?.objectStore !== undefined && !live.builtInUnused;
  if (![BUILT_IN, risks.store, risks.confirm.objectStorageFrom].includes(store) && !isUndo) {
    const fix =
      `but the app keeps its skill packages in ${store}, and would find none of them; take the change back, ` +
      `or copy them and set confirm.objectStorageFrom to ${store}`;
    yield { key: "objectStorage", value: risks.store === BUILT_IN ? undefined : risks.store, fix };
  }
}

export function lonePlaneProblems({ protect, controlPlane }: Config, { servers }: LiveFleet): Problem[] {
  const plane = servers.filter(({ labels }) => labels[LABELS.role] === "server");
  // Names are counted without their hashes, since a slot has two servers while one replaces the other.
  const { size } = new Set(plane.map(({ name }) => name.replace(/-[^-]*$/, "")));
  if (!protect || !controlPlane.countLeftOut || size <= 1) return [];
  const fix =
    `which means 1, but this protected stack has ${size} control-plane servers; ` +
    "put its controlPlane block back, or set controlPlane.count to 1 if you mean that";
  return [{ key: "controlPlane.count", value: undefined, fix }];
}
