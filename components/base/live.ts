import * as pulumi from "@pulumi/pulumi";
import type { LiveCluster } from "../../plan/live/cluster";

/** What the cluster had when the program began, or undefined if it did not answer. */
export type Live = pulumi.Output<LiveCluster | undefined>;

export const unseen = (): Live => pulumi.output(undefined);
