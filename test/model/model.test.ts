import { expect } from "chai";
import fc from "fast-check";
import { gate } from "../../operations/checks/gate.step";
import { ifExists } from "../../operations/kubernetes/client";
import { replace } from "./clock";
import { FIRST, FIRST_WIDE, WIDE_KEYS } from "./edits";
import { exportsOf } from "./modules";
import { aLateFault, aSequence, live } from "./sequence";
import { useModel } from "./setup";

const seed = Number(process.env.CLAWFLEET_MODEL_SEED ?? 13);
const numRuns = Number(process.env.CLAWFLEET_MODEL_RUNS ?? 2000);

describe("a stack under any sequence of edits, failed runs, undos and interference", () => {
  const { replicas, drift, invariants, etcd, etcdRemoval, leavers } = exportsOf;
  const afterwards = useModel();

  it("loses no data, takes every undo or names a way out, and comes to rest as planned", async () => {
    const tally = { failed: 0, refused: 0, undone: 0, advised: 0, left: 0, leftEtcd: 0 };
    const property = fc.asyncProperty(aSequence(), (sequence) => live(sequence, tally));
    await fc.assert(property, { seed, numRuns, includeErrorInReport: true });
    for (const [what, times] of Object.entries(tally)) expect(times, what).to.be.above(numRuns / 50);
  });

  const aWideSequence = aSequence(
    fc.shuffledSubarray(WIDE_KEYS, { minLength: 2 }),
    fc.constant(FIRST_WIDE),
    aLateFault,
  );

  it("does so too with several nodes out at once, and never with more than config allows", async () => {
    const tally = { failed: 0, undone: 0, together: 0, killedTogether: 0 };
    const property = fc.asyncProperty(aWideSequence, (sequence) => live(sequence, tally));
    await fc.assert(property, { seed, numRuns: numRuns / 20, includeErrorInReport: true });
    for (const [what, times] of Object.entries(tally)) expect(times, what).to.be.above(numRuns / 200);
  });

  const { quorum, limit } = exportsOf;
  const { limitEdits } = limit;
  const notYielding = () => replace(quorum, "judgeOfLeaving", (name) => (nodes) => quorum.mayLeave(name, nodes));
  const neverLowered = () =>
    replace(limit, "limitEdits", (...args) => limitEdits(...args).filter(({ value }) => value));
  for (const [fault, putBack] of [
    ["new drains that begin beside those of a killed run", notYielding],
    ["a limit that outlives its key", neverLowered],
  ] as const) {
    it(`shows ${fault}`, async () => {
      afterwards(putBack());
      const hides = (error: unknown) => !/too many nodes|before any node/.test(String(error));
      const property = fc.asyncProperty(aWideSequence, (sequence) => live(sequence).then(() => true, hides));
      expect((await fc.check(property, { seed, numRuns, endOnFailure: true })).failed).to.equal(true);
    });
  }

  const { assertNoLastReplica } = replicas;
  const { findViolations } = invariants;
  const byRecord = () => replace(invariants, "findViolations", (old, next) => findViolations(old, next));
  const withNodeOnly = () =>
    replace(replicas, "assertNoLastReplica", async (kube, name) => {
      if (await ifExists(kube.core.readNode({ name }))) await assertNoLastReplica(kube, name);
    });
  const without = (name: "hostsDiffer" | "memberDiffers" | "countDiffers") => () => replace(drift, name, () => false);
  const plannedOnly = () => replace(drift, "withLeavingTaints", (_seen, planned) => planned);
  const noGate = () => replace(gate, "refuse", () => undefined);
  const { etcdServer } = etcd;
  const notKeptOut = () =>
    replace(etcd, "etcdServer", (...args) => ({ ...etcdServer(...args), keepOut: () => Promise.resolve() }));
  const offFirst = () =>
    replace(etcdRemoval, "leaveEtcd", async (server) => {
      await server.powerOff();
    });
  const byMembersOnly = () => replace(leavers, "leaversWithoutMember", () => undefined);
  /** Each with the key whose edits show it. The search finds them among all keys too, but takes longer. */
  const FAULTS: [string, () => () => void, string, RegExp][] = [
    ["a removal that needs a Node to look for replicas", withNodeOnly, "nodePools.workers.generation", /last replica/],
    ["hosts that are judged by the state", without("hostsDiffer"), "access.sshKeys", /another edit's files/],
    ["members that are judged by the state", without("memberDiffers"), "nodes.workers-1", /cordon/],
    ["replicas that are counted by the state", without("countDiffers"), "storage.replicas", /number of replicas/],
    ["a guard whose record refuses an undo", byRecord, "storage.volumes.mysql", /undo failed: .*\n.*only grow/],
    ["a guard whose record lets a store be deleted", byRecord, "objectStorage", /minio-data was deleted unasked/],
    ["tolerations that go before their nodes", plannedOnly, "nodePools.db", /Longhorn left the data/],
    ["an `up` that goes on unchecked", noGate, "objectStorage", /unasked|lost its store/],
    ["a removed member that may join etcd again", notKeptOut, "controlPlane.generation", /cost etcd's quorum/],
    ["a member that is switched off before it is removed", offFirst, "controlPlane.count", /cost etcd's quorum/],
    ["an undo that deletes a server which has no Member", byMembersOnly, "controlPlane.count", /dead member/],
  ];
  for (const [fault, putBack, key, symptom] of FAULTS) {
    it(`shows ${fault}`, async () => {
      afterwards(putBack());
      const first = key.endsWith("workers.generation") ? { ...FIRST, "storage.replicas": 1 } : FIRST;
      const hides = (error: unknown) => !symptom.test(error instanceof Error ? error.message : "");
      const sequences = aSequence(fc.constant([key]), fc.constant(first));
      const property = fc.asyncProperty(sequences, (sequence) => live(sequence).then(() => true, hides));
      const { failed } = await fc.check(property, { seed, numRuns, endOnFailure: true });
      expect(failed).to.equal(true);
    });
  }
});
