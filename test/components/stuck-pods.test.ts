import type { V1ContainerStatus, V1Pod } from "@kubernetes/client-node";
import { expect } from "chai";
import { describeError } from "../../operations/base/wait";
import type { Kube } from "../../operations/kubernetes/client";
import { StuckPods } from "../../operations/live/stuck-pods";
import { masker } from "../../plan/live/mask";
import { troubleOf } from "../../plan/live/pod-trouble";

const BEGAN = Date.UTC(2027, 0);
const after = (minutes: number) => BEGAN + minutes * 60_000;
const PASSWORD = "s3cr/et+pass word";

function podWith(container: Partial<V1ContainerStatus>, phase = "Running", created = BEGAN): V1Pod {
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: "db", uid: "owner" }];
  return {
    metadata: { name: "db-1", namespace: "ns", creationTimestamp: new Date(created), ownerReferences },
    status: {
      phase,
      containerStatuses: [{ name: "db", image: "", imageID: "", ready: false, restartCount: 0, ...container }],
    },
  };
}
const ended = { terminated: { exitCode: 1, reason: "Error" } };
const waiting = (reason: string) => podWith({ state: { waiting: { reason } } }, "Pending");
const crashing = (restartCount: number) =>
  podWith({ containerID: "c", restartCount, state: { waiting: { reason: "CrashLoopBackOff" } }, lastState: ended });

function watching(pods: V1Pod[], { refusals = [] as object[], maySeeSecrets = true } = {}) {
  const seen = { clients: 0 };
  const events = [{ reason: "BackOff", message: "Back-off restarting failed container db" }];
  const core = {
    listNamespacedSecret: () =>
      maySeeSecrets
        ? Promise.resolve({ items: [{ data: { password: btoa(PASSWORD) } }] })
        : Promise.reject(new Error("403")),
    listNamespacedEvent: () => Promise.resolve({ items: events }),
    readNamespacedPodLog: () => Promise.resolve(`starting\n\u001b[31mdenied\u001b[0m for ${PASSWORD}\n`),
  };
  const stuck = new StuckPods(
    (path) => Promise.resolve({ items: path.endsWith("/pods") ? pods : refusals }),
    () => Promise.resolve((seen.clients++, { core } as unknown as Kube)),
    BEGAN,
  );
  return { seen, newsAt: (minutes: number) => stuck.newsOf("ns", after(minutes)) };
}

describe("a workload that does not start", () => {
  it("is reported once for all its pods, with its events and last log lines, and no secret", async () => {
    const { newsAt } = watching([crashing(3), crashing(4)]);
    expect((await newsAt(1)).flatMap((text) => text.split("\n"))).to.deep.equal([
      "Pod ns/db-1 does not start: container db ended with Error (exit code 1), and has restarted 3 times",
      "Its last events:",
      "  BackOff: Back-off restarting failed container db",
      "Its last log lines:",
      "  starting",
      "  denied for [secret]",
      "See docs/troubleshooting.md#a-workload-does-not-start.",
    ]);
    expect(await newsAt(2)).to.deep.equal([]);
  });

  it("has no log shown when the secrets cannot be read", async () => {
    expect(
      await watching([crashing(3)], { maySeeSecrets: false })
        .newsAt(1)
        .catch(describeError),
    ).to.equal("403");
  });

  it("is not one that pulls its image, has ended twice, failed before this run, or lost its node", async () => {
    const old = podWith({ state: ended }, "Failed", after(-60));
    const { newsAt, seen } = watching([waiting("ContainerCreating"), crashing(2), old, podWith({ ready: true })]);
    expect([await newsAt(4), seen.clients]).to.deep.equal([[], 0]);
    expect(await newsAt(5)).to.have.length(2);
  });

  it("is reported at once for a missing image, a missing key or a failed Job", () => {
    const pods = [
      waiting("ImagePullBackOff"),
      waiting("CreateContainerConfigError"),
      podWith({ state: ended }, "Failed"),
    ];
    expect(pods.map((pod) => troubleOf(pod, BEGAN)?.isStuck)).to.deep.equal([true, true, true]);
  });

  it("is reported when its pods are refused again and again", async () => {
    const refused = (name: string, count: number) => {
      const involvedObject = { kind: "Job", name, uid: name };
      return { involvedObject, count, lastTimestamp: new Date(after(1)), message: "exceeded quota" };
    };
    const { newsAt } = watching([], { refusals: [refused("brief", 2), refused("lasting", 9)] });
    expect(await newsAt(1)).to.deep.equal(["Job ns/lasting cannot make its pods: exceeded quota"]);
  });
});

describe("masking a log", () => {
  const mask = masker([PASSWORD, "pin", 'url: "https://hooks.test/T0/B0/abcdef"\nother: 1', ""]);
  const cases = {
    [`a ${encodeURIComponent(PASSWORD)} b ${btoa(PASSWORD)}`]: "a [secret] b [secret]",
    "pin, but not spinning": "[secret], but not spinning",
    "POST https://hooks.test/T0/B0/abcdef failed": "POST [secret] failed",
    "dial root:unknown@tcp(mysql:3306)": "dial root:[secret]@tcp(mysql:3306)",
    "Authorization: Bearer abc.def.ghi": "Authorization: Bearer [secret]",
    '{"api_key": "abc"} DB_PASSWORD=def': '{"api_key": "[secret]"} DB_PASSWORD=[secret]',
    'pull "repo/app:v1@sha256:ab" (using password: YES)': 'pull "repo/app:v1@sha256:ab" (using password: YES)',
  };
  for (const [text, masked] of Object.entries(cases)) it(`gives ${masked}`, () => expect(mask(text)).to.equal(masked));
});
