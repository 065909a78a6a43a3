/** Tries each pair of the traffic matrix with real packets, first with no enforcer and then under kube-router. */
import { expect } from "chai";
import { within } from "../../../sandbox/cluster/model/addresses";
import type { RealNode } from "../../../sandbox/containers/node";
import { isFenced, isGuarded, PORTS, PRO, STACKS } from "../../components/network/matrix";
import { partiesOf } from "../../components/network/parties";
import { BACKUPS, declaredBy, planOf } from "../../support/stack";
import { eventually, type Stack } from "../stack/harness";
import { Parties, type Party } from "./parties";

interface Attempt {
  from: Party;
  to: Party;
  port: string;
}

const AT_ONCE = 8;

const STOP_ENFORCER = `touch /run/netpol.off; kill "$(cat /run/netpol.pid)"; sleep 1
for chain in INPUT FORWARD OUTPUT; do iptables --flush "KUBE-ROUTER-$chain"; done`;

const describeAttempt = ({ from, to, port }: Attempt) => `${from.name} to ${to.name}: ${port}`;
const targetOf = ({ to, port }: Attempt) => `${to.ip}:${port}`;

/** Simulated pods share one network namespace, so no packet passes between two of them. */
function attemptsOf(parties: Party[]): Attempt[] {
  return parties.flatMap((from) =>
    parties
      .filter((to) => to !== from && (isFenced(from) || isGuarded(to)) && !(from.simulated && to.simulated))
      .flatMap((to) => [...PORTS.keys()].map((port) => ({ from, to, port })))
      .filter(({ to, port }) => !to.simulated || !port.endsWith("/udp")),
  );
}

async function thoseThatPass(attempts: Attempt[]): Promise<Attempt[]> {
  const senders = [...new Set(attempts.map(({ from }) => from))];
  const passed: Attempt[] = [];
  const work = async () => {
    for (let sender; (sender = senders.pop());) {
      const own = attempts.filter(({ from }) => from === sender);
      const answered = new Set(await sender.reaches(own.map(targetOf)));
      passed.push(...own.filter((attempt) => answered.has(targetOf(attempt))));
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return passed;
}

/** Those that do not pass in three more tries, since a busy machine can lose a packet. */
async function stillClosed(attempts: Attempt[]): Promise<Attempt[]> {
  let closed = attempts;
  for (let round = 0; round < 3; round++) {
    const passed = new Set(await thoseThatPass(closed));
    closed = closed.filter((attempt) => !passed.has(attempt));
  }
  return closed;
}

async function expectExactly(attempts: Attempt[], shouldPass: (attempt: Attempt) => boolean): Promise<void> {
  const passed = new Set(await thoseThatPass(attempts));
  const missing = await stillClosed(attempts.filter((attempt) => shouldPass(attempt) && !passed.has(attempt)));
  expect(missing.slice(0, 40).map(describeAttempt), "closed").to.deep.equal([]);
  const extra = [...passed].filter((attempt) => !shouldPass(attempt));
  // A UDP packet that draws the source port of an earlier probe passes as part of that flow. A hole lets the next pass too.
  const byChance = new Set(await stillClosed(extra.filter(({ port }) => port.endsWith("/udp"))));
  const open = extra.filter((attempt) => !byChance.has(attempt));
  expect(open.slice(0, 40).map(describeAttempt), "open").to.deep.equal([]);
}

export function itHoldsTheTrafficMatrix(stack: () => Stack, node: () => RealNode): void {
  describe("the traffic matrix", () => {
    const settings = { backups: BACKUPS };
    const { network } = planOf(settings).fleet;
    let parties: Parties;
    let attempts: Attempt[];

    /** What the node's own rules close to every pod. Not even its replies reach the metadata service. */
    const hostAllows = ({ from, to, port }: Attempt) =>
      ![from, to].some(({ name }) => name === "metadata service") &&
      (!from.pod || !within(to.ip, network.cidr) || ["6443", "10250"].includes(port));

    function matrixAllows({ from, to, port }: Attempt): boolean {
      const rows = STACKS["with backups"]?.rows ?? [];
      const ports = rows.flatMap(([sources, targets, open]) =>
        sources.includes(from.name) && targets.includes(to.name) ? open.split(" ") : [],
      );
      if (to.name === "DNS") ports.push("53", "53/udp", ...(from.name === "mysql-dump" ? ["443"] : []));
      return ports.includes(port);
    }

    before(async () => {
      await node().shell(STOP_ENFORCER);
      parties = new Parties(stack(), node());
      await parties.place(partiesOf(await declaredBy(settings), network));
      attempts = attemptsOf(parties.all);
    });
    after(() => parties.remove());

    it("is open with no enforcer, but for what the host rules close", async () => {
      expect(attempts.filter((attempt) => hostAllows(attempt) && !matrixAllows(attempt))).to.have.length.above(10_000);
      await expectExactly(attempts, hostAllows);
    });

    it("is exactly what passes under the policy controller", async () => {
      await node().shell("rm /run/netpol.off");
      await eventually(async () => {
        const rules = await node().shell("iptables --list-rules KUBE-ROUTER-FORWARD");
        for (const { ip, pod } of parties.all) if (pod) expect(rules).to.include(` ${ip}/32 `);
      });
      await expectExactly(attempts, (attempt) => hostAllows(attempt) && matrixAllows(attempt));
    });

    it("lets a user's desktop reach its teammate on every port, and another user's on none", async () => {
      const fromDesktop = attempts.filter(({ from, to }) => from.name === "Pro instance" && PRO.includes(to.name));
      expect(new Set(fromDesktop.map(({ to }) => to.name)).size).to.equal(2);
      await expectExactly(fromDesktop, ({ to }) => to.name === "its teammate");
    });
  });
}
