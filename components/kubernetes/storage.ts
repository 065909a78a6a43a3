import type * as pulumi from "@pulumi/pulumi";

/** A class, and what a claim of it must depend on. */
export interface ClaimClass {
  className: string;
  annotations: Record<string, string>;
  ready: pulumi.Resource[];
}

/** The classes of ReadWriteOnce and of ReadWriteMany claims. */
export interface Storage {
  classes: { singleWriter: string; shared: string };
  /** What claims wait for. */
  ready: pulumi.Resource[];
  /** Annotations for the claims. */
  annotations?: Record<string, string>;
}
