import type { z } from "zod";
import { flag, word } from "../values";
import { access } from "./access";
import { backups } from "./backups";
import { confirm } from "./confirm";
import { csi } from "./csi";
import { timeouts } from "./fleet";
import { FLEET_SECTIONS } from "./fleet-sections";
import { cluster } from "./own-cluster";
import { release } from "./release";
import { restore } from "./restore";
import { secretGenerations, secrets } from "./secrets";
import { dns, domain, tls } from "./web";
import { app, objectStorage, storage, workloads } from "./workloads";

export const NAME_PATTERN = /^[a-z]([a-z0-9-]{0,28}[a-z0-9])?$/;

/** Every key of the project's namespace. Each is parsed apart, so that one bad key hides no other's problems. */
export const SECTIONS = {
  name: word(NAME_PATTERN, "but must be up to 30 letters, digits and hyphens, a letter first").describe(
    "The start of every Hetzner object's name. By default the project's and the stack's. It cannot change.",
  ),
  ...FLEET_SECTIONS,
  access,
  storage,
  csi,
  workloads,
  objectStorage,
  app,
  secrets,
  secretGenerations,
  domain: domain.optional(),
  tls,
  dns,
  protect: flag.default(false).describe("Whether `destroy`, and the loss of a claim or the network, are refused."),
  confirm,
  release,
  timeouts,
  backups,
  restore,
  cluster,
};

/** A stack's validated config. CPU is in thousandths of a core, memory in MiB, volumes in GiB. */
export type Config = { [Key in keyof typeof SECTIONS]: z.output<(typeof SECTIONS)[Key]> };
export type WorkloadName = keyof Config["workloads"];
export type VolumeName = keyof Config["storage"]["volumes"];
