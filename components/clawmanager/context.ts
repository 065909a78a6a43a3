import path from "node:path";
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { VolumeName } from "../../config/schema";
import { showMib } from "../../config/values/quantities";
import { scriptCommand } from "../../plan/kubernetes/script";
import { CLAIMS } from "../../plan/names/clawmanager";
import type { Env, SecretKey } from "../kubernetes/env";
import type { Scope } from "../kubernetes/scope";
import type { ClawManagerInFull } from "./args";
import type { StoredSecret } from "./secrets";

/** What every part of ClawManager is built from. */
export interface Context {
  scope: Scope;
  args: ClawManagerInFull;
  secret: (name: StoredSecret) => SecretKey;
  /** The further variables that the user gives the server. */
  userEnv: Env;
  /** The network and admission policies. No pod starts before them. */
  policies: pulumi.Resource[];
}

export const script = (name: string): string[] => scriptCommand(path.join(__dirname, "scripts", `${name}.sh`));

export interface Claim {
  resource: pulumi.Resource;
  volume: { name: string; persistentVolumeClaim: { claimName: string } };
}

export function claim({ scope, args }: Context, size: VolumeName): Claim {
  const name = CLAIMS[size];
  const shared = size === "workspaces";
  const other = args.claims?.[size];
  const resource = new k8s.core.v1.PersistentVolumeClaim(
    scope.name(name),
    {
      metadata: scope.metadata(name, { annotations: (other ?? args.storage).annotations }),
      spec: {
        accessModes: [shared ? "ReadWriteMany" : "ReadWriteOnce"],
        storageClassName:
          other?.className ?? (shared ? args.storage.classes.shared : args.storage.classes.singleWriter),
        resources: { requests: { storage: showMib(args.volumesGib[size] * 1024) } },
      },
    },
    // Replacing a claim deletes its data.
    scope.options({ protect: args.protect, dependsOn: (other ?? args.storage).ready }),
  );
  return { resource, volume: { name: shared ? "workspaces" : name, persistentVolumeClaim: { claimName: name } } };
}
