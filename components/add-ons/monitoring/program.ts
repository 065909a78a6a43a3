/** What the three programs' workloads have in common. */
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { asUser, NOBODY, UNPRIVILEGED } from "../../../plan/kubernetes/security";
import { checksum } from "../../kubernetes/env";
import type { Scope } from "../../kubernetes/scope";
import { deployment, probes, service } from "../../kubernetes/workload";
import type { Program } from "./plan/names";

export const DIRS = { config: "/etc/config", data: "/data" };

export interface ProgramSpec {
  image: string;
  args: string[];
  /** The path that answers while it works. */
  health: string;
  /** Files for `DIRS.config`, which may hold secrets. It reads them only at its start. */
  files?: { data: Record<string, string>; salt: pulumi.Output<string> };
  /** The most that it may keep in `DIRS.data`. That is on the node's disk, since it must work when Longhorn does not. */
  dataLimit?: string;
  /** Its service account's objects, if it reads the API. */
  rights?: pulumi.Resource[];
  fence: pulumi.Resource[];
}

export function runProgram(scope: Scope, { name, port, requests }: Program, spec: ProgramSpec): void {
  const { image, args, files, dataLimit, rights, fence } = spec;
  const stringData = files && pulumi.secret(files.data);
  const secret =
    stringData &&
    new k8s.core.v1.Secret(
      scope.name(name),
      { metadata: scope.metadata(name), type: "Opaque", stringData },
      scope.options(),
    );
  const volumes = [
    ...(secret ? [{ name: "config" as const, secret: { secretName: name } }] : []),
    ...(dataLimit ? [{ name: "data" as const, emptyDir: { sizeLimit: dataLimit } }] : []),
  ];
  const limits = { cpuLimitMilli: 1000, memoryLimitMib: 4 * requests.memoryMib };
  const workload = deployment(scope, {
    name,
    scaling: "single",
    size: { ...requests, ...limits, replicas: 1, pools: [], nodeSelector: {}, tolerates: [] },
    container: {
      name,
      image,
      args,
      ports: [{ name: "http", containerPort: port }],
      volumeMounts: volumes.length > 0 ? volumes.map(({ name }) => ({ name, mountPath: DIRS[name] })) : undefined,
      securityContext: { ...UNPRIVILEGED, readOnlyRootFilesystem: true },
      ...probes({ httpGet: { path: spec.health, port: "http" } }),
    },
    spec: {
      securityContext: asUser(NOBODY),
      serviceAccountName: rights && name,
      volumes: volumes.length > 0 ? volumes : undefined,
    },
    restartOn: files && [pulumi.unsecret(checksum([files.salt, ...Object.values(files.data)]))],
    dependsOn: [...fence, ...(rights ?? []), ...(secret ? [secret] : [])],
  });
  service(scope, name, workload, { ports: [{ name: "http", port, targetPort: "http" }] });
}
