/**
 * Confirmations of risky edits. Each names the value that the stack is leaving, so that a confirmation left in the file
 * does not allow a later edit.
 */
import { defaulted, matching } from "../values";

const tag = matching(/^\w[\w.-]*$/, "but must be the tag of the image that has run, as the refusal names it");

export const confirm = defaulted({
  appFrom: tag.optional().describe("The app's tag from which to go back, though its migrations stay in the database."),
  mysqlFrom: tag.optional().describe("MySQL's tag from which to go back, on the data that it has written."),
  objectStorageFrom: matching(/^[^\s/]+\/[^\s/]+$/, "but must be HOST/BUCKET, as the refusal names it")
    .optional()
    .describe("The store, as HOST/BUCKET, that the app is to stop using. Its skill packages are not copied."),
}).describe("Allows an edit that is refused as risky. The refusal gives the value.");
