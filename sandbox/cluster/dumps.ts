import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import type { PodObject } from "./kube/kinds";
import { secretText } from "./kube/secrets";
import type { Program } from "./kubelet/jobs";
import type { ClusterContext } from "./model/context";

function variable({ kube }: ClusterContext, { metadata, spec }: PodObject, name: string): string | undefined {
  const { value, valueFrom } = spec?.containers[0]?.env?.find((one) => one.name === name) ?? {};
  const from = valueFrom?.secretKeyRef;
  return from ? secretText(kube, from.name ?? "", metadata.namespace)?.[from.key] : value;
}

/** There is no MySQL here. An empty dump, in the documented layout, lets a backup and a restore be rehearsed. */
export function placeholderDumps(context: ClusterContext): Program {
  return (pod) => {
    const read = (name: string): string => variable(context, pod, name) ?? "";
    if (!read("DUMP_REASON")) return undefined;
    const keys = { accessKey: read("S3_ACCESS_KEY"), secretKey: read("S3_SECRET_KEY") };
    const id = `${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}-${read("DUMP_REASON")}`;
    const content = gzipSync("-- A simulated dump.\n");
    const receipt = {
      format: 1,
      id,
      bytes: content.length,
      sha256: createHash("sha256").update(content).digest("hex"),
    };
    const upload = async () => {
      const bucket = context.openBucket({
        endpoint: read("S3_URL"),
        region: read("S3_REGION"),
        bucket: read("S3_BUCKET"),
        ...keys,
      });
      await bucket.put(`${read("S3_FOLDER")}/mysql/${id}.sql.gz`, content);
      await bucket.put(`${read("S3_FOLDER")}/mysql/${id}.json`, JSON.stringify(receipt));
      return { succeeded: true, message: id };
    };
    return upload();
  };
}
