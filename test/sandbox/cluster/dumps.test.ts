import type { V1CronJob } from "@kubernetes/client-node";
import { expect } from "chai";
import { listDumps } from "../../../operations/backups/listing";
import { placeholderDumps } from "../../../sandbox/cluster/dumps";
import type { PodObject } from "../../../sandbox/cluster/kube/kinds";
import type { Host, ClusterContext } from "../../../sandbox/cluster/model/context";
import { bucketsBehind } from "../../../sandbox/s3/client";
import { useShelf } from "../../components/backups/bucket";
import { BACKUPS, declaredBy, ofKind } from "../../support/stack";

describe("the sandbox's dump of the database", () => {
  const shelf = useShelf();

  /** Runs the pod of the program's own CronJob, with this secret key in its Secret. */
  async function dump(secretKey: string) {
    const [cronJob] = ofKind(await declaredBy({ backups: BACKUPS }), "CronJob");
    const spec = (cronJob?.inputs as V1CronJob).spec?.jobTemplate.spec?.template.spec;
    const kube = { get: () => ({ data: { accessKey: btoa("key"), secretKey: btoa(secretKey) } }) };
    const context = { kube, openBucket: bucketsBehind(shelf().s3.endpoint) } as unknown as ClusterContext;
    const folder = spec?.containers[0]?.env?.find(({ name }) => name === "S3_FOLDER")?.value ?? "";
    return { folder, run: async () => placeholderDumps(context)({ metadata: {}, spec } as PodObject, {} as Host) };
  }

  it("leaves one that the backup command lists, under the id that it reports", async () => {
    const { folder, run } = await dump("secret");
    const result = await run();
    const listed = await listDumps(await shelf().open(), folder);
    expect(listed.map(({ id }) => ({ succeeded: true, message: id }))).to.deep.equal([result]);
  });

  it("fails with wrong keys", async () => {
    const { run } = await dump("wrong");
    expect(await run().catch(String)).to.include("SignatureDoesNotMatch");
  });
});
