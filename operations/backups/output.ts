/** The stack output that `backup` and `status` read. */
import { z } from "zod";

const text = z.string();
export const backupsOutput = z.object({
  bucket: z.object({ endpoint: text, bucket: text, region: text, accessKey: text, secretKey: text }),
  folder: text,
  schedule: text,
  etcdSchedule: text.optional(),
  maxAgeHours: z.number().optional(),
  timeoutSeconds: z.number(),
  /** What is backed up beside the database. */
  covers: z.object({ volumes: z.boolean(), etcd: z.boolean() }),
});
export type BackupsOutput = z.output<typeof backupsOutput>;
