import { randomBytes, randomInt } from "node:crypto";
import { genSaltSync, hashSync } from "bcryptjs";
import { z } from "zod";
import { sdkVersion } from "../../tools/versions";
import { localProvider, localResource } from "../protocol/local-resource";
import type { Props } from "../protocol/serve";

const keepers = z.record(z.string(), z.unknown()).optional();
const count = z.int().min(0);

const text = z
  .strictObject({
    keepers,
    length: z.int().min(1),
    lower: z.boolean(),
    upper: z.boolean(),
    number: z.boolean(),
    numeric: z.boolean(),
    special: z.boolean(),
    overrideSpecial: z.string().optional(),
    minLower: count,
    minUpper: count,
    minNumeric: count,
    minSpecial: count,
  })
  .refine((i) => i.length >= i.minLower + i.minUpper + i.minNumeric + i.minSpecial, {
    error: "length must be at least the sum of minLower, minUpper, minNumeric and minSpecial",
  })
  .refine((i) => i.lower || i.upper || i.numeric || i.special, {
    error: "at least one of lower, upper, numeric and special must be true",
  })
  .refine((i) => i.number === i.numeric, { error: "number and numeric are one setting and must agree" });

function textDefaults(inputs: Props): Props {
  const numeric = inputs.numeric ?? inputs.number ?? true;
  const minimums = { minLower: 0, minUpper: 0, minNumeric: 0, minSpecial: 0 };
  return { lower: true, upper: true, special: true, numeric, number: numeric, ...minimums };
}

const pick = (alphabet: string, length: number): string[] =>
  Array.from({ length }, () => alphabet.charAt(randomInt(alphabet.length)));

function randomText(inputs: z.output<typeof text>): string {
  const special = inputs.overrideSpecial?.length ? inputs.overrideSpecial : "!@#$%&*()-_=+[]{}<>:?";
  const classes = [
    { alphabet: "abcdefghijklmnopqrstuvwxyz", allowed: inputs.lower, least: inputs.minLower },
    { alphabet: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", allowed: inputs.upper, least: inputs.minUpper },
    { alphabet: "0123456789", allowed: inputs.numeric, least: inputs.minNumeric },
    { alphabet: special, allowed: inputs.special, least: inputs.minSpecial },
  ];
  // As in the real provider, a minimum holds even for a class that is switched off.
  const required = classes.flatMap(({ alphabet, least }) => pick(alphabet, least));
  const anyAllowed = classes.map(({ alphabet, allowed }) => (allowed ? alphabet : "")).join("");
  const result = pick(anyAllowed, inputs.length - required.length);
  for (const character of required) result.splice(randomInt(result.length + 1), 0, character);
  return result.join("");
}

/** Go's bcrypt writes version 2a, which differs from 2b only for inputs far over the 72 bytes that count. */
const bcrypt = (password: string): string => hashSync(password.slice(0, 72), genSaltSync(10).replace("$2b$", "$2a$"));

export const randomProvider = localProvider(sdkVersion("random"), {
  "random:index/randomPassword:RandomPassword": localResource({
    schema: text,
    defaults: textDefaults,
    generated: ["result", "bcryptHash"],
    generate(inputs) {
      const result = randomText(inputs);
      return { id: "none", result, bcryptHash: bcrypt(result) };
    },
  }),

  "random:index/randomId:RandomId": localResource({
    schema: z.strictObject({ keepers, byteLength: z.int().min(1), prefix: z.string().optional() }),
    generated: ["b64Std", "b64Url", "dec", "hex"],
    generate({ byteLength, prefix = "" }) {
      const bytes = randomBytes(byteLength);
      return {
        id: bytes.toString("base64url"),
        b64Std: prefix + bytes.toString("base64"),
        b64Url: prefix + bytes.toString("base64url"),
        dec: prefix + BigInt(`0x${bytes.toString("hex")}`).toString(),
        hex: prefix + bytes.toString("hex"),
      };
    },
  }),
});
