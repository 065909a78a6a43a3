import { z } from "zod";
import { access } from "./access";
import { csi } from "./csi";
import { timeouts } from "./fleet";
import { FLEET_SECTIONS } from "./fleet-sections";
import { release } from "./release";
import { secretGenerations, secrets } from "./secrets";
import { flag, word } from "./values";
import { dns, domain, tls } from "./web";
import { app, objectStorage, storage, workloads } from "./workloads";

export const NAME_PATTERN = /^[a-z]([a-z0-9-]{0,28}[a-z0-9])?$/;

/** Every key of the project's namespace. Each is parsed apart, so that one bad key hides no other's problems. */
export const SECTIONS = {
  name: word(NAME_PATTERN, "but must be up to 30 letters, digits and hyphens, a letter first"),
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
  protect: flag.default(false),
  release,
  timeouts,
  // Accepting it would let someone believe that their data is safe.
  backups: z
    .undefined({ error: "but this release takes no backups; remove the key, and back up by other means" })
    .optional(),
};

/** A stack's validated config. CPU is in thousandths of a core, memory in MiB, volumes in GiB. */
export type Config = { [Key in keyof typeof SECTIONS]: z.output<(typeof SECTIONS)[Key]> };
export type WorkloadName = keyof Config["workloads"];
export type VolumeName = keyof Config["storage"]["volumes"];
