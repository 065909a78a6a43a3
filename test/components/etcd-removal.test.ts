import { expect } from "chai";
import { parseMembers, standingOf, type EtcdMember } from "../../operations/nodes/etcd-members";
import { leaveEtcd, type EtcdServer } from "../../operations/nodes/etcd-removal";

const memberOf = (name: string, host: number, isLearner = false): EtcdMember => ({
  name,
  address: `10.0.1.${host}`,
  isLearner,
});
const readyNodes = (...names: string[]) =>
  names.map((name) => ({ metadata: { name }, status: { conditions: [{ type: "Ready", status: "True" }] } }));

describe("etcd's list of members", () => {
  const [self, b, c] = [memberOf("cp-1-0a1b2c3d", 1), memberOf("cp-10-0a1b2c3d", 2), memberOf("cp-3-0a1b2c3d", 3)];
  const all = readyNodes("cp-1", "cp-10", "cp-3");

  it("is read as k3s writes it, which leaves out an empty name and a voter's flag", () => {
    const text = `{"members":[{"ID":18446744073709551615,"name":"a-0a1b2c3d","peerURLs":["https://10.0.1.1:2380"]},
      {"ID":2,"peerURLs":["https://10.0.1.2:2380"],"isLearner":true}]}`;
    expect(parseMembers(text)).to.deep.equal([memberOf("a-0a1b2c3d", 1), memberOf("", 2, true)]);
  });

  for (const text of [
    "",
    "{}",
    '{"members":[]}',
    '{"members":[{"name":"a-1","peerURLs":["https://10.0.1.1:2380"]}]}',
  ]) {
    it(`is not taken from the answer '${text}'`, () => expect(() => parseMembers(text)).to.throw());
  }

  it("has a server by its name, or by its address while it has no name yet", () => {
    expect(standingOf({ name: "cp-1" }, [self, b, c], all).own).to.deep.equal([self]);
    const joining = memberOf("", 1, true);
    expect(standingOf({ name: "cp-1", ip: "10.0.1.1" }, [joining, b], all).own).to.deep.equal([joining]);
    expect(standingOf({ name: "cp-1", ip: "10.0.1.1" }, [b, c], all).own).to.deep.equal([]);
  });

  it("can spare a server only if the other voters that are up are a majority with it counted", () => {
    const spare = (members: EtcdMember[], nodes = all) => standingOf({ name: "cp-1" }, members, nodes).spare;
    expect(spare([self, b, c])).to.equal(true);
    expect(spare([self, b])).to.equal(false);
    expect(spare([self, b, c], readyNodes("cp-1", "cp-10"))).to.equal(false);
    expect(spare([self, b, { ...c, isLearner: true }])).to.equal(false);
    expect(spare([{ ...self, isLearner: true }, b])).to.equal(false);
  });
});

/** A server beside `others` healthy voters. Unless it is kept out, it joins again just before it is switched off. */
class Server implements EtcdServer {
  readonly name = "cp-1";
  readonly calls: string[] = [];
  member?: EtcdMember = memberOf("cp-1-first", 1);
  on = true;
  keptOut = false;
  runsPods = true;
  isHeard = true;

  constructor(private readonly others: number) {}

  standing() {
    if (this.member && !this.on && this.others < 2) return Promise.reject(new Error("etcd has no quorum"));
    return Promise.resolve({ own: this.member ? [this.member] : [], spare: this.others >= 2 });
  }
  keepOut() {
    this.keptOut = this.runsPods;
    return this.runsPods ? this.note("keep out") : Promise.reject(new Error("no pod starts"));
  }
  requestRemoval({ name }: EtcdMember) {
    if (this.isHeard && name === this.member?.name) this.member = undefined;
    return this.note(`remove ${name}`);
  }
  withdrawRequest = () => this.note("withdraw");
  async powerOff() {
    const was = this.on;
    if (was && !this.keptOut) this.member ??= memberOf("cp-1-second", 1);
    this.on = false;
    await this.note("off");
    return was;
  }
  powerOn() {
    this.on = true;
    return this.note("on");
  }
  private note(call: string) {
    this.calls.push(call);
    return Promise.resolve();
  }
}

describe("a server's way out of etcd", () => {
  const remove = "remove cp-1-first";
  const cases: [string, number, Partial<Server> & { ready?: boolean }, string[], string?][] = [
    ["keeps it out before its removal", 2, {}, ["keep out", remove, "off"]],
    ["does the same from two members to one", 1, {}, ["keep out", remove, "off"]],
    ["removes a dead one", 2, { on: false, ready: false }, ["off", remove]],
    ["switches off first one that is not Ready", 2, { ready: false }, ["off", remove]],
    ["switches off first one that starts no pod", 2, { runsPods: false }, ["off", remove]],
    ["refuses that if etcd cannot spare it", 1, { runsPods: false }, ["withdraw"], "could join etcd again"],
    ["removes the new member of one that was removed before", 2, { member: undefined }, ["off", "remove cp-1-second"]],
    [
      "gives the quorum back if it joined again at the last moment",
      1,
      { ready: false },
      [remove, "off", "on", "withdraw"],
      "etcd has no quorum",
    ],
    ["keeps it on if k3s does not act", 1, { isHeard: false }, ["keep out", remove, "withdraw"], "still a member"],
    [
      "starts no server that was off",
      2,
      { on: false, ready: false, isHeard: false },
      ["off", remove, "withdraw"],
      "still a member",
    ],
  ];
  for (const [what, others, { ready = true, ...state }, calls, failure] of cases) {
    it(what, async () => {
      const server = Object.assign(new Server(others), state);
      const error = await leaveEtcd(server, ready, failure ? 1 : 60).then(() => undefined, String);
      expect([...new Set(server.calls)]).to.deep.equal(calls);
      if (failure) expect(error).to.include(failure);
      else expect([error, server.member, server.on]).to.deep.equal([undefined, undefined, false]);
    });
  }
});
