import { expect } from "chai";
import { problemsOf } from "../support/problems";
import { configOf } from "../support/stack";

describe("app.env", () => {
  it("takes numbers, flags, empty values and several lines as text", () => {
    const env = { LDAP_PORT: 636, LDAP_USE_TLS: true, EMPTY: null, no_proxy: " a,b ", CA: "one\ntwo\n" };
    const expected = { LDAP_PORT: "636", LDAP_USE_TLS: "true", EMPTY: "", no_proxy: "a,b", CA: "one\ntwo" };
    expect(configOf({ app: { env } }).app.env).to.deep.equal(expected);
    expect(configOf({ app: JSON.stringify({ env }) }).app.env).to.deep.equal(expected);
    for (const none of [{}, [], null]) expect(configOf({ app: { env: none } }).app.env).to.deep.equal({});
  });

  const REFUSED: [app: unknown, problem: string][] = [
    [{ env: { JWT_SECRET: "hush" } }, "app.env.JWT_SECRET is [secret], but clawfleet sets it from secrets.jwt-secret"],
    [{ env: { DB_HOST: "hush" } }, "but clawfleet sets it to reach the stack's own MySQL; remove it"],
    [{ env: { CLAWMANAGER_LEADER_ELECTION: "hush" } }, "only one pod may lead"],
    [{ env: { "LDAP-HOST": "hush" } }, "app.env.LDAP-HOST is [secret], but a variable's name"],
    [{ env: { LDAP: { host: "hush" } } }, "app.env.LDAP is [secret], but must be text"],
    [{ env: ["LDAP_HOST=hush"] }, "app.env is [secret], but must be a map such as"],
    [{ envs: { A: "hush" } }, "did you mean env?"],
    [[{ env: { A: "hush" } }], "but must be a map with the keys"],
  ];
  for (const [app, problem] of REFUSED) {
    it(`refuses ${JSON.stringify(app)}, and shows no value`, () => {
      const problems = problemsOf(() => configOf({ app }));
      expect(problems).to.have.length(1);
      expect(problems[0]).to.include(problem).and.not.include("hush");
    });
  }

  it("has no way to rotate the key of the directory's password", () => {
    expect(problemsOf(() => configOf({ secretGenerations: { "auth-config-key": 2 } }))).to.have.length(1);
  });
});
