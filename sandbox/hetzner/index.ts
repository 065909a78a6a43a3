export type * from "./controls";
export type * from "./types";
