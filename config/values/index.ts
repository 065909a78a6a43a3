/** What config sections are built from. */
export * from "./collections"; // list, section, defaulted, dictionary
export * from "./data"; // isRecord, fromJson, eachOf, leaves
export * from "./scalars"; // scalar, flag, integer, word, matching, oneOf
