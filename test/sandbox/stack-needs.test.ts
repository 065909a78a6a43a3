import { expect } from "chai";
import { parseDocument } from "yaml";
import { sandboxCopy } from "../../sandbox/stack/file";
import { bucketsOf, namesCluster, withCluster } from "../../sandbox/stack/needs";

const cipher = { passphrase: "", salt: "salt", encrypt: (text: string) => `sealed:${text}` };
const bare = { name: "own", kubeconfig: "simulated: text\n", kubeconfigPath: "/simulated" };
const stackOf = (config: string) => ({
  name: "a",
  project: "clawfleet",
  document: parseDocument(`config: ${config}`, { schema: "failsafe" }),
});

describe("what the sandbox supplies for a stack file", () => {
  const cases: [string, string, string][] = [
    ["a path", "{ clawfleet:cluster: { kubeconfig: ~/theirs, context: theirs } }", bare.kubeconfigPath],
    ["a text", '{ cluster: { kubeconfig: "server: theirs\\nkind: Config" } }', bare.kubeconfig],
    ["a path under the long key", "{ clawfleet:config:cluster: { kubeconfig: /theirs } }", bare.kubeconfigPath],
    ["a secret", "{ clawfleet:cluster: { kubeconfig: { secure: theirs } } }", bare.kubeconfig],
    ["JSON text", `{ clawfleet:cluster: '{"kubeconfig": "/theirs"}' }`, bare.kubeconfigPath],
  ];
  for (const [form, config, kubeconfig] of cases) {
    it(`replaces a kubeconfig that is given as ${form}`, () => {
      const copy = sandboxCopy(withCluster(stackOf(config), bare), "token", cipher);
      expect(copy.text).not.to.include("theirs");
      expect(Object.values(copy.config)).to.deep.equal([{ kubeconfig }]);
      expect(copy.replaced).to.deep.equal([]);
    });
  }

  it("finds a kubeconfig behind a merge key, and none in an empty value", () => {
    expect(namesCluster(stackOf("{ x:y: &own { kubeconfig: /a }, clawfleet:cluster: { <<: *own } }"))).to.equal(true);
    expect(namesCluster(stackOf("{ clawfleet:cluster: { kubeconfig: ~ } }"))).to.equal(false);
  });

  it("leaves alone the keys of the user's own program", () => {
    expect(namesCluster(stackOf("{ myapp:cluster: { kubeconfig: /a } }"))).to.equal(false);
    const config = { "myapp:backups": { bucket: "theirs" }, "clawfleet:backups": { bucket: "ours" } };
    expect(bucketsOf(config, "clawfleet").map(({ bucket }) => bucket)).to.deep.equal(["ours"]);
  });

  it("names the buckets, with the keys that the copy has", () => {
    const backups = "{ bucket: claw, accessKey: key, secretKey: { secure: theirs } }";
    const copy = sandboxCopy(stackOf(`{ clawfleet:backups: ${backups}, restore: { bucket: old } }`), "token", cipher);
    const secretKey = /secretKey: \{ secure: "sealed:(\w+)"/.exec(copy.text)?.[1];
    expect(bucketsOf(copy.config, "clawfleet")).to.deep.equal([
      { bucket: "claw", accessKey: "key", secretKey },
      { bucket: "old", accessKey: "key", secretKey },
    ]);
  });
});
