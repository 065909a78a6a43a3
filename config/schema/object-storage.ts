/** An S3 bucket of the user's, in place of the built-in object store. */
import { flag, section } from "../values";
import { BUCKET_KEYS } from "./s3";

export const objectStorage = section({
  ...BUCKET_KEYS,
  region: BUCKET_KEYS.region.default("").describe("The region that requests are signed for."),
  discardBuiltIn: flag.default(false).describe("Confirms that a built-in store with data in it is to be deleted."),
})
  .optional()
  .describe("Your own S3 bucket for skill packages, in place of the built-in store. Backups do not cover it.");
