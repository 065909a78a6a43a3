import { expect } from "chai";
import { declaredBy, planOf } from "../../support/stack";
import { allows, type Endpoint, type Policy } from "./evaluator";
import { ANY, APP, isFenced, isGuarded, LITE, LONGHORN, PORTS, PRO, STACKS } from "./matrix";
import { partiesOf, policiesOf } from "./parties";

for (const [stack, { settings, rows }] of Object.entries(STACKS)) {
  describe(`network policies ${stack}`, () => {
    let policies: Policy[];
    let parties: Record<string, Endpoint>;

    function openPorts(from: string, to: string): string {
      const [source, target] = [parties[from], parties[to]];
      if (!source || !target) throw new Error(`There is no ${source ? to : from}`);
      return [...PORTS].flatMap(([name, port]) => (allows(policies, source, target, port) ? [name] : [])).join(" ");
    }

    const named = (test: (party: Endpoint) => boolean): string[] =>
      Object.entries(parties).flatMap(([name, party]) => (test(party) ? [name] : []));

    before(async () => {
      const declared = await declaredBy(settings);
      policies = policiesOf(declared);
      parties = partiesOf(declared, planOf(settings).fleet.network);
    });

    for (const [sources, targets, ports] of rows) {
      it(`let ${sources.join(", ")} reach ${targets.join(", ")} on ${ports === ANY ? "any port" : ports}`, () => {
        for (const from of sources)
          for (const to of targets) expect(openPorts(from, to), `${from} to ${to}`).to.equal(ports);
      });
    }

    it("let every pod reach DNS", () => {
      for (const from of named(isFenced)) {
        expect(openPorts(from, "DNS"), from).to.equal(from === "mysql-dump" ? "53 443 53/udp" : "53 53/udp");
      }
    });

    it("let nothing else leave ClawManager, its users' namespaces or the edge, or enter those or Longhorn", () => {
      const pairs = [
        ...named(isFenced).flatMap((from) => named(() => true).map((to) => [from, to] as const)),
        ...named((party) => !isFenced(party)).flatMap((from) => named(isGuarded).map((to) => [from, to] as const)),
      ];
      const forbidden = pairs.filter(
        ([from, to]) =>
          to !== "DNS" && !rows.some(([sources, targets]) => sources.includes(from) && targets.includes(to)),
      );
      expect(forbidden).to.deep.include.members([
        ...[APP, ...LITE, ...PRO].flatMap((agent) => LONGHORN.map((part) => [agent, part])),
        ...[...LITE, ...PRO].flatMap((agent) => ["clawmanager-redis", "mysql"].map((store) => [agent, store])),
        ...[APP, ...LITE].flatMap((agent) => ["metadata service", "API balancer"].map((host) => [agent, host])),
        ...[...LITE, ...PRO].flatMap((agent) => ["node", "directory", "model server"].map((host) => [agent, host])),
        ["Pro instance", "other user's Pro instance"],
        ["Pro instance", "metrics-server"],
      ]);
      const open = forbidden.map(([from, to]) => `${from} to ${to}: ${openPorts(from, to)}`);
      expect(open.filter((line) => !line.endsWith(": "))).to.deep.equal([]);
    });
  });
}
