import { writeFileSync } from "node:fs";
import { expect } from "chai";
import { parse } from "yaml";
import { stackName } from "../../config/stack-file";
import { readStackFile, sandboxCopy } from "../../sandbox/stack/file";
import { configText } from "../../sandbox/stack/needs";
import { isolated } from "./tools/support";

const cipher = { passphrase: "", salt: "our-salt", encrypt: (text: string) => `sealed:${text}` };
const ALWAYS = {
  "hcloud:token": { secure: "sealed:token" },
  "hcloud:pollInterval": "50ms",
  "hcloud:pollFunction": "constant",
};

describe("the sandbox's copy of a stack file", () => {
  const inTemp = isolated();
  let said: string[];
  const read = (content: string | Buffer) => {
    said = [];
    writeFileSync(inTemp("Pulumi.a.yaml"), content);
    return readStackFile(inTemp("Pulumi.a.yaml"), "clawfleet", (line) => said.push(line));
  };
  const copy = (content: string | Buffer) => sandboxCopy(read(content), "token", cipher);

  it("takes the stack's name from the file's", () => {
    const files = ["x/Pulumi.prod.yaml", "Pulumi.eu.1.yml", "my stack (2).yaml", "Pulumi.yaml", "日本.yaml", "-x"];
    expect(files.map(stackName)).to.deep.equal(["prod", "eu.1", "my-stack-2-", "sandbox", "sandbox", "x"]);
  });

  it("drops whatever leads to a real account", () => {
    const { text, replaced } = copy(`
secretsprovider: awskms://key
encryptedkey: abc
encryptionsalt: theirs
environment: [prod]
config:
  hcloud:token: { secure: theirs }
  hcloud:endpoint: https://api.invalid/v1
  hcloud:endpointHetzner: https://api.invalid/v1
  kubernetes:context: prod
  clawfleet:domain: claw.example.com`);
    expect(parse(text)).to.deep.equal({
      encryptionsalt: "our-salt",
      config: { ...ALWAYS, "clawfleet:domain": "claw.example.com" },
    });
    expect(replaced).to.deep.equal([]);
    expect(said.join()).to.include("Pulumi ESC").and.include("cannot see them");
  });

  it("makes up other secrets, and names them", () => {
    const { text, replaced } = copy("config:\n  clawfleet:backups:\n    secretKey:\n      secure: theirs\n");
    expect(text).to.match(/secretKey:\n +secure: "sealed:\w{32}"/);
    expect(replaced).to.deep.equal(["clawfleet:backups.secretKey"]);
  });

  it("makes up a URL that leads nowhere for a receiver of alerts", () => {
    const { text } = copy("config:\n  clawfleet:monitoring:\n    slack:\n      secure: theirs\n");
    expect(text).to.match(/secure: "sealed:https:\/\/receiver\.sandbox\.invalid\/\w{32}"/);
  });

  it("keeps values as they were typed, the user's polling included", () => {
    const lines = ["a: 0123", "b: 1.10", 'c: "3"', "d: true", "e: ~", "hcloud:pollInterval: 2s"];
    const { text } = copy(["config:", ...lines].join("\n  "));
    for (const line of lines) expect(text).to.include(`  ${line}\n`);
  });

  it("reads what Windows editors save", () => {
    const text = "\uFEFFconfig:\r\n  a: b\r\n";
    for (const bytes of [Buffer.from(text), Buffer.from(text, "utf16le")]) {
      expect(parse(copy(bytes).text)).to.have.deep.property("config", { ...ALWAYS, a: "b" });
    }
  });

  it("accepts a file with no config", () => {
    for (const text of ["", "# nothing\n", "config:\n", "config: {}", "{}"]) {
      expect(parse(copy(text).text)).to.have.deep.property("config", ALWAYS);
    }
  });

  it("says what is wrong with a missing or malformed file", () => {
    expect(() => readStackFile(inTemp("none.yaml"), "clawfleet", (line) => expect.fail(line))).to.throw(
      /none\.yaml: there is no such file/,
    );
    expect(() => read("config:\n  a: 1\n  a: 2\n")).to.throw(/Pulumi\.a\.yaml is not valid YAML at line 3/);
    expect(() => read("config:\n  a: *missing\n")).to.throw(/line 2: .* has no anchor/);
    expect(() => read("- a")).to.throw(/must be a map/);
    expect(() => read("config: [a]")).to.throw(/must have a map under `config:`/);
    expect(() => read("clawfleet:domain: a")).to.throw(/ignores clawfleet:domain .* indented under/);
    expect(() => read("cnofig:\n  protect: true")).to.throw(/did you mean config/);
  });

  it("finds a field of an object, also in JSON text", () => {
    for (const value of ["{ manifest: a.yaml }", `'{"manifest":"a.yaml"}'`]) {
      expect(configText(read(`config:\n  clawfleet:storage: ${value}`), "storage", "manifest")).to.equal("a.yaml");
    }
    expect(configText(read("config:\n  clawfleet:storage: 3"), "storage", "manifest")).to.equal(undefined);
  });
});
