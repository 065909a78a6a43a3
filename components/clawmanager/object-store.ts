import type * as pulumi from "@pulumi/pulumi";
import { preferNodeOf } from "../../plan/kubernetes/affinity";
import { asUser, UNPRIVILEGED } from "../../plan/kubernetes/security";
import { PODS, PORTS } from "../../plan/names/clawmanager";
import type { Env } from "../kubernetes/env";
import { deployment, job, probes, service } from "../kubernetes/workload";
import { claim, script, type Context } from "./context";
import type { Backend } from "./mysql";

const STORE_UID = 1000;

function createStore(context: Context, rootKeys: Env): pulumi.Resource {
  const { scope, args, policies } = context;
  const data = claim(context, "objectStore");
  const health = (check: string) => ({ httpGet: { path: `/minio/health/${check}`, port: "api" } });
  const workload = deployment(scope, {
    name: PODS.objectStore,
    size: args.workloads.objectStore,
    scaling: "single",
    container: {
      name: "minio",
      image: args.images.objectStore,
      // No command is given, since this fork of MinIO has another name for its binary.
      args: ["server", "/data"],
      env: { ...rootKeys, MINIO_BROWSER: "off", MINIO_UPDATE: "off", HOME: "/tmp" },
      ports: [{ name: "api", containerPort: PORTS.s3 }],
      // The data is in a subdirectory, or the store would take lost+found for a bucket.
      volumeMounts: [{ name: data.volume.name, mountPath: "/data", subPath: "data" }],
      securityContext: UNPRIVILEGED,
      ...probes(health("cluster"), health("live")),
    },
    spec: { securityContext: asUser(STORE_UID), volumes: [data.volume] },
    dependsOn: [data.resource, ...policies],
  });
  return service(scope, PODS.objectStore, workload, { ports: [{ name: "api", port: PORTS.s3, targetPort: "api" }] });
}

/** The store for skill packages, ours or the user's. In both cases a Job checks that it accepts the app's keys. */
export function createObjectStore(context: Context): Backend {
  const { scope, args, secret, policies } = context;
  const own = args.objectStorage;
  const { endpoint, bucket, region } = own ?? {
    endpoint: `http://${scope.host(PODS.objectStore)}:${PORTS.s3}`,
    bucket: "clawmanager-skills",
    region: "",
  };
  const rootKeys: Env = own
    ? {}
    : { MINIO_ROOT_USER: secret("minio-root-user"), MINIO_ROOT_PASSWORD: secret("minio-root-password") };
  const [accessKey, secretKey] = [secret("minio-access-key"), secret("minio-secret-key")];
  const ready = job(scope, {
    name: PODS.bucket,
    size: args.workloads.app,
    container: {
      name: "bucket",
      image: args.images.objectStore,
      command: script("bucket"),
      env: {
        S3_URL: endpoint,
        S3_BUCKET: bucket,
        S3_REGION: region,
        S3_ACCESS_KEY: accessKey,
        S3_SECRET_KEY: secretKey,
        ...rootKeys,
      },
      securityContext: UNPRIVILEGED,
    },
    // The store's node has the image already.
    spec: { securityContext: asUser(STORE_UID), affinity: own ? undefined : preferNodeOf(PODS.objectStore) },
    dependsOn: own ? policies : [createStore(context, rootKeys)],
  });
  const url = new URL(endpoint);
  return {
    ready,
    env: {
      OBJECT_STORAGE_ENDPOINT: url.host,
      OBJECT_STORAGE_REGION: region,
      OBJECT_STORAGE_ACCESS_KEY: accessKey,
      OBJECT_STORAGE_SECRET_KEY: secretKey,
      OBJECT_STORAGE_BUCKET: bucket,
      OBJECT_STORAGE_USE_SSL: String(url.protocol === "https:"),
      OBJECT_STORAGE_BASE_PATH: "skills",
      OBJECT_STORAGE_FORCE_PATH_STYLE: "true",
    },
  };
}
