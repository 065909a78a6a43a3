/** What to say when the token opens another Hetzner project than the one that the stack is in. */

export const ANOTHER_PROJECT =
  "The Hetzner token is of another project: that project has none of this stack's objects. Put the right token in " +
  "hcloud:token or HCLOUD_TOKEN, and do not run `pulumi refresh` until then. If you have deleted them all yourself, " +
  'follow "Start over" in docs/repair.md.';

export const anotherNetwork = (found: string, held: string): string =>
  `This stack's network has the id ${held}, but the token shows one of its name with the id ${found}. ${ANOTHER_PROJECT}`;
