import type { V1Job } from "@kubernetes/client-node";
import { expect } from "chai";
import type { Kube } from "../../../operations/kubernetes/client";
import { runJob } from "../../../operations/kubernetes/job";
import { failureOf } from "../backups/bucket";

/**
 * A cluster in which a Job's container fails this often, once for each look at the Job. Under OnFailure, Kubernetes
 * fails the Job as soon as the restarts reach its limit, and deletes the pod (pastBackoffLimitOnFailure in
 * pkg/controller/job/job_controller.go).
 */
function failing(times: number): Kube {
  let job: V1Job | undefined;
  let restarts = 0;
  let outcome: string | undefined;
  const batch = {
    createNamespacedJob: ({ body }: { body: V1Job }) => Promise.resolve((job = body)),
    readNamespacedJob() {
      if (!job) return Promise.reject(Object.assign(new Error("not found"), { code: 404 }));
      if (restarts === times) outcome ??= "Complete";
      else if (++restarts >= (job.spec?.backoffLimit ?? 6)) outcome ??= "Failed";
      return Promise.resolve({ status: { conditions: outcome ? [{ type: outcome, status: "True" }] : [] } });
    },
  };
  function listNamespacedPod() {
    const lastState = { terminated: { exitCode: 1, message: "connection refused" } };
    const state = outcome ? { terminated: { exitCode: 0, message: "done" } } : { running: {} };
    const status = { phase: outcome ? "Succeeded" : "Running", containerStatuses: [{ state, lastState }] };
    return Promise.resolve({ items: outcome === "Failed" ? [] : [{ status }] });
  }
  return { batch, core: { listNamespacedPod } } as unknown as Kube;
}

describe("a Job whose container restarts in its pod", () => {
  const template = { spec: { restartPolicy: "OnFailure", containers: [] } };
  const run = (kube: Kube) => runJob(kube, { namespace: "n", name: "j", template, goal: "a backup", seconds: 60 });

  it("outlasts a network that refuses it at first", async () => {
    expect(await run(failing(2))).to.equal("done");
  });

  it("is reported with its last words, although its pod is gone", async () => {
    expect(await failureOf(run(failing(Infinity)))).to.include("The Job for a backup failed: connection refused");
  });
});
