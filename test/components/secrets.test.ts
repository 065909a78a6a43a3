import * as pulumi from "@pulumi/pulumi";
import { expect } from "chai";
import { StepProvider } from "../../components/base/step";
import { Secrets, type SecretsArgs } from "../../components/secrets";

const INHERITED = {
  "jwt-secret": "old jwt",
  "mysql-password": "old mysql",
  "admin-password-hash": "old hash",
  "volume-key": "old key",
};

describe("secrets that come from a recovery kit", () => {
  /** As in a stack's state, which keeps what the step was first given. */
  let first: unknown;
  beforeEach(() => (first = undefined));

  async function valuesOf(args: SecretsArgs): Promise<Record<string, string>> {
    await pulumi.runtime.setMocks({
      newResource({ name, inputs }) {
        const { digests, keepers } = inputs as { digests?: unknown; keepers?: { generation: string } };
        const result = `${name} ${keepers?.generation ?? ""}`;
        return {
          id: name,
          state: digests ? { first: (first ??= digests) } : { result, bcryptHash: `hash of ${result}` },
        };
      },
      call: () => ({}),
    });
    const providers = [new StepProvider("steps", {})];
    const { all } = new Secrets("new", { inherited: INHERITED, encrypted: true, ...args }, { providers });
    return new Promise((resolve) => pulumi.output(all).apply(resolve));
  }

  it("stand in for generated ones, but not for supplied ones", async () => {
    expect(await valuesOf({ supplied: { "mysql-password": "mine" } })).to.include({
      ...INHERITED,
      "mysql-password": "mine",
      "team-redis-password": "new-team-redis-password 1",
    });
  });

  it("include the key of the LDAP password, which a kit without it leaves to be generated", async () => {
    const key = async (args: SecretsArgs) => (await valuesOf(args))["auth-config-key"];
    expect(await key({})).to.equal("new-auth-config-key 1");
    const inherited = { ...INHERITED, "auth-config-key": "old" };
    expect(await key({ inherited })).to.equal("old");
    expect(await key({ inherited, supplied: { "auth-config-key": "mine" } })).to.equal("mine");
  });

  it("give way, one by one, to a rotation", async () => {
    await valuesOf({ generations: { "jwt-secret": 5 } });
    expect(await valuesOf({ generations: { "jwt-secret": 6, "admin-password": 2 } })).to.include({
      ...INHERITED,
      "jwt-secret": "new-jwt-secret 6",
      "admin-password-hash": "hash of new-admin-password 2",
    });
  });
});
