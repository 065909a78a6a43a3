/** The name with which every Hetzner object's name begins. */
import { word } from "../values";

export const NAME_PATTERN = /^[a-z]([a-z0-9-]{0,28}[a-z0-9])?$/;

export const name = word(NAME_PATTERN, "but must be up to 30 letters, digits and hyphens, a letter first").describe(
  "The start of every Hetzner object's name. By default the project's and the stack's. It cannot change.",
);
