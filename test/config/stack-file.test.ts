import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { expect } from "chai";
import { stackFileOf } from "../../config/stack-file/project";
import { newAuthority } from "../../sandbox/cluster/model/pki";
import { configOf } from "../support/stack";
import { failureOf, fromEngine, fromFile, withStackFile, yamlOf } from "../support/stack-file";

const refusalOf = (content: string | Buffer): string => failureOf(() => fromFile(content));
const bucket = (rest: string): string => `backups: { endpoint: s3.example.com, bucket: claw, ${rest} }`;
const BACKUPS = bucket("accessKey: abc, secretKey: abcdefgh");

describe("a stack file", () => {
  describe("is refused, where Pulumi would drop or change a setting:", () => {
    const SPACE = "is set, but the space after its colon is missing";
    const CASES: [string, string, string][] = [
      ["no space in braces", yamlOf("access: { webCidrs:192.0.2.9 }"), `access.webCidrs ${SPACE}`],
      ["no space in a pool", yamlOf("nodePools: { big: { count:3 } }"), `nodePools.big.count ${SPACE}`],
      ["no space in labels", yamlOf("controlPlane: { labels: { tier:gold } }"), `controlPlane.labels.tier ${SPACE}`],
      ["no space in a block", yamlOf("access:", "  webCidrs:192.0.2.9"), `access.webCidrs ${SPACE}`],
      ["no space under config", "config: { protect:true }", `protect ${SPACE}`],
      ["no space after a namespace", "config: { clawfleet:protect:true }", "ends the key clawfleet:protect"],
      ["a list without brackets", yamlOf("access: { webCidrs: 192.0.2.9, 192.0.2.10 }"), "holds 192.0.2.10, which"],
      ["a comma in a value", yamlOf("controlPlane: { labels: { a: b,c } }"), "line 2: within braces a comma ends"],
      [
        "a tag that loses a zero",
        yamlOf("release: { images: { redis: 7.10 } }"),
        'redis is "7.10", but without quotes',
      ],
      ["the same in JSON text", yamlOf(`release: '{"images":{"mysql":8.0}}'`), 'mysql is "8.0", but without quotes'],
      ["an octal count", yamlOf("nodePools: { a: { count: 010 } }"), 'is "010", but without quotes YAML reads it as 8'],
      ["an octal key", yamlOf(bucket("accessKey: 0012345670, secretKey: abcdefgh")), "accessKey is [secret], but with"],
      ["a long number", yamlOf("secrets: { jwt-secret: 123456789012345678901234 }"), "put it in quotes"],
      ["one that Pulumi rewrote", yamlOf("secrets: { jwt-secret: 1.2345678901234569e+23 }"), "loses its last digits"],
      ["a taint's value", yamlOf("controlPlane: { taints: [{ key: a, value: 1.10, effect: NoExecute }] }"), "quotes"],
      ["a number as a key", yamlOf("controlPlane: { labels: { 1.10: a } }"), "line 2: YAML reads a key as a number"],
      ["a day that Pulumi rewrote", yamlOf("restore: { at: 2026-03-04 00:00:00 +0000 UTC }"), 'write "2026-03-04" for'],
      [
        "a mistyped config",
        "cnofig:\n  protect: true\n",
        "ignores cnofig at the top of a stack file; did you mean config?",
      ],
      ["a key beside config", "config:\nprotect: true\n", "line 2: Pulumi ignores protect"],
      ["settings under another name", "settings:\n  protect: true\n", "ignores settings"],
      [
        "a second document",
        `${yamlOf("protect: true")}---\n${yamlOf("domain: a.example")}`,
        "line 3: a second document",
      ],
      ["a key twice", yamlOf("protect: true", "protect: false"), "at line 3: a key is in its map twice"],
      ["a key in two spellings", yamlOf("protect: true", "clawfleet:protect: false"), "sets protect twice"],
      ["a code fence", `\`\`\`yaml\n${yamlOf("protect: true")}\`\`\`\n`, "line 1: it holds a Markdown code fence"],
      ["no-break spaces", "config:\n\u00a0\u00a0protect: true\n", "Line 2 holds a no-break space"],
      ["a control character", yamlOf("domain: a\u007f.example"), "line 2: it holds the invisible character U+007F"],
      ["a range that needs quotes", yamlOf("access: { webCidrs: [::/0] }"), "no : at its start"],
    ];
    for (const [what, text, message] of CASES) it(what, () => expect(refusalOf(text)).to.include(message));

    it("bytes that are not UTF-8", () => {
      expect(refusalOf(Buffer.from("config:\n# caf\u00e9\n", "latin1"))).to.include("not valid UTF-8 at line 2");
    });
  });

  it("is accepted where YAML's reading means the same, or where only one reading is valid", () => {
    const { config } = fromFile(
      yamlOf(
        "controlPlane: { count: 03, generation: 1_000, schedulable: True, labels: { since: 2026-03-04, rack: 7 } }",
        "workloads: { app: { cpu: 0.50 } }",
        'release: { images: { mysql: "8.0", redis: 7.4, traefik: !!str 3.10 } }',
        BACKUPS,
        "restore: { from: old, at: 2026-03-04 }",
      ),
    );
    expect(config.controlPlane).to.deep.include({ count: 3, generation: 1000, schedulable: true });
    expect(config.controlPlane.labels).to.deep.equal({ since: "2026-03-04", rack: "7" });
    expect([config.workloads.app.cpu, config.restore?.at]).to.deep.equal([500, "2026-03-04T23:59:59.000Z"]);
    const { mysql, redis, traefik } = config.release.images;
    expect([mysql, redis, traefik].map((image) => image.split(":")[1])).to.deep.equal(["8.0", "7.4", "3.10"]);
  });

  it("may keep anchors beside config, merge them, and end with an empty document", () => {
    const text = `---\nshared: &pool { count: 2, serverType: cpx42 }\n${yamlOf("nodePools: { a: { count: 3, <<: *pool } }")}---\n`;
    const { config, notices } = fromFile(text);
    expect(config.nodePools).to.deep.equal(configOf({ nodePools: { a: { count: 3, serverType: "cpx42" } } }).nodePools);
    expect(notices).to.deep.equal([]);
  });

  it("gets a notice for what is accepted but may be a slip", () => {
    const noticesFor = (text: string): string => fromFile(text).notices.join("\n");
    expect(noticesFor("# nothing\n")).to.include("has no settings, so the stack is the default one");
    expect(noticesFor(`owner: ops\n${yamlOf("protect: true")}`)).to.include("Pulumi ignores owner");
    expect(noticesFor(yamlOf("access:", "  apiCidrs:", "    # - 192.0.2.9"))).to.equal(
      "access.apiCidrs has no value, so the Kubernetes API is open to everyone.",
    );
    expect(noticesFor(yamlOf("controlPlane:", "  count:"))).to.include("controlPlane.count has no value");
    expect(noticesFor(yamlOf("release: { images: { mysql: 8 } }"))).to.include("mysql is a number without quotes");
    expect(noticesFor(yamlOf("nodePools:", "  a:", "  b: { labels: { gpu: } }"))).to.equal("");
  });

  describe("shows no secret in its error:", () => {
    const password = (typed: string) =>
      yamlOf("registries:", "  ghcr.io:", "    username: a", `    password: ${typed}`);
    const CASES = [
      ...[
        "*hunter",
        "!hunter",
        "&hunter",
        "!hunter two",
        "|hunter",
        "@hunter",
        '"\\hunter"',
        "'a'hunter",
        "{hunter}",
      ].map(password),
      ...["[hunter]", "hunter: a", "? hunter", ">hunter", "%hunter", "- hunter", "!a!hunter"].map(password),
      yamlOf("csi: hunter"),
      yamlOf("csi: [hunter]"),
      yamlOf("csi: { token:hunter }"),
      yamlOf("csi: { tokn:hunter }"),
      yamlOf("csi: { hunter }"),
      yamlOf("csi: { token=hunter }"),
      yamlOf("tls: hunter:2"),
      yamlOf("cluster: hunter"),
      yamlOf('objectStorage: "endpoint=s3.example.com secretKey=hunter"'),
      yamlOf('objectStorage: { endpoint: "https://s3.example.com/?secretKey=hunter" }'),
      yamlOf('objectStorage: { endpoint: "https://hunter:1/a@s3.example.com" }'),
      yamlOf(bucket("accessKey: abc, secretKey: abcdefgh, hunter")),
      yamlOf("backups:", "  bucket: claw", "    secretKey:hunter"),
      yamlOf('registries: { "a:hunter@ghcr.io": {} }'),
      `${yamlOf("protect: true")}secretKey:hunter:\n`,
    ];
    for (const text of CASES) {
      it(text.trimEnd().split("\n").at(-1)?.trim() ?? "", () => {
        expect(refusalOf(text)).to.not.equal("accepted").and.not.include("hunter");
      });
    }
  });

  describe("with encrypted values", () => {
    const SECURE = "{ secure: v1:a:b }";

    it("is accepted whatever shape they need, and names them", () => {
      const { config, notices } = fromFile(
        yamlOf(
          `csi: { token: ${SECURE} }`,
          `domain: ${SECURE}`,
          "dns: { zone: example.org }",
          `tls: { email: ${SECURE}, certificate: ${SECURE}, privateKey: ${SECURE} }`,
          `access: { webCidrs: [192.0.2.9, ${SECURE}], sshCidrs: ${SECURE}, sshKeys: [${SECURE}] }`,
          `backups: ${SECURE}`,
          `controlPlane: { serverType: ${SECURE}, locations: [${SECURE}], count: 3 }`,
          `protect: ${SECURE}`,
        ),
      );
      expect([config.access.webCidrs.length, config.access.sshKeys.length]).to.deep.equal([2, 1]);
      expect(config.controlPlane).to.include({ count: 3, serverType: "cpx32" });
      expect([config.csi?.token, config.domain, config.tls.privateKey, config.backups]).to.not.include(undefined);
      expect(notices.join()).to.include("Only Pulumi can decrypt").and.include("access.webCidrs[1], access.sshCidrs");
    });

    it("holds no stand-in against a value in the clear", async () => {
      const { cert } = await newAuthority("site");
      const key = generateKeyPairSync("ed25519").privateKey.export({ format: "pem", type: "pkcs8" });
      for (const tls of [
        `certificate: ${JSON.stringify(cert)}, privateKey: ${SECURE}`,
        `certificate: ${SECURE}, privateKey: ${JSON.stringify(key)}`,
      ]) {
        expect(refusalOf(yamlOf(`domain: ${SECURE}`, `tls: { ${tls} }`))).to.equal("accepted");
      }
    });

    it("is still checked in all else", () => {
      expect(refusalOf(yamlOf(`csi: { token: ${SECURE}, volumes: [mysq] }`))).to.include("did you mean mysql?");
      expect(refusalOf(yamlOf(`tls: { email: ${SECURE} }`))).to.include("domain is not set");
    });
  });

  describe("past a limit is refused, in few words:", () => {
    const doubling = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`);
    const pools = Array.from({ length: 200 }, (_, i) => `p${i}: { count: 1000 }`);
    const CASES: [string, string, string][] = [
      ["its size", `#${"x".repeat(300_000)}`, "larger than 256 KiB"],
      ["brackets", yamlOf(`k3s: ${"[".repeat(100_000)}`), "nested more than 32 deep"],
      ["dashes", yamlOf("k3s:", `  ${"- ".repeat(5000)}a`), "nested more than 32 deep"],
      ["deep JSON text", yamlOf(`k3s: '${"[".repeat(50_000)}${"]".repeat(50_000)}'`), "nested more than 32 deep"],
      ["values", yamlOf(`k3s: [${"1,".repeat(100_000)}]`), "more than 10,000 values"],
      ["aliases of aliases", yamlOf("a0: &a0 [x]", ...doubling), "more than 10,000 values"],
      ["an alias within itself", yamlOf("k3s: &a [*a]"), "an alias refers to a map or list that holds it"],
      ["servers", yamlOf(`nodePools: { ${pools.join(", ")} }`), "a network holds 100"],
      ["a key's length", yamlOf(`access: { ${"k".repeat(200_000)}: 1 }`), "there is no such key"],
      ["a node's name", yamlOf(`nodes: { ${"k".repeat(200_000)}: {} }`), "a key has at most"],
      ["a number", yamlOf(`workloads: { app: { cpuLimit: "${"9".repeat(400)}" } }`), "too large"],
    ];
    for (const [what, text, message] of CASES) {
      it(what, () => expect(refusalOf(text)).to.include(message).and.have.length.below(600));
    }
  });

  describe("under the engine, which hands over changed values,", () => {
    const ROUNDED = { "clawfleet:release": '{"images":{"mysql":8}}' };

    it("is read again for what was typed", () => {
      expect(failureOf(() => fromEngine(yamlOf("release: { images: { mysql: 8.0 } }"), ROUNDED))).to.include(
        'release.images.mysql is "8.0", but without quotes',
      );
      const { config } = fromEngine(yamlOf("restore: { from: old, at: 2026-03-04 }"), {
        "clawfleet:restore": '{"from":"old","at":"2026-03-04 00:00:00 +0000 UTC"}',
      });
      expect(config.restore?.at).to.equal("2026-03-04T23:59:59.000Z");
    });

    it("is refused for what the engine dropped", () => {
      expect(failureOf(() => fromEngine("config:\nprotect: true\n", {}))).to.include("Pulumi ignores protect");
    });

    it("leaves alone what comes from Pulumi ESC or from another file", () => {
      const text = `environment: [acme/prod]\n${yamlOf("release: { images: { mysql: 8.0 } }")}`;
      const handed = { "clawfleet:protect": "true", "clawfleet:release": '{"images":{"mysql":"8.4","redis":"7.10"}}' };
      const { config, notices } = fromEngine(text, handed);
      const { mysql, redis } = config.release.images;
      expect([config.protect, mysql.split(":")[1], redis.split(":")[1], notices]).to.deep.equal([
        true,
        "8.4",
        "7.10",
        [],
      ]);
    });

    it("gives way if only Pulumi can parse it, and says so", () => {
      const { config, notices } = fromEngine(yamlOf("controlPlane: {", "count: 3 }"), {
        "clawfleet:controlPlane": '{"count":3}',
      });
      expect(config.controlPlane.count).to.equal(3);
      expect(notices.join()).to.include("was not checked");
    });

    it("is found where the project keeps its stack files", () => {
      withStackFile("", () => {
        expect(stackFileOf("test")).to.match(/Pulumi\.test\.yaml$/);
        writeFileSync("Pulumi.yaml", "name: clawfleet\nstackConfigDir: stacks\n");
        expect(stackFileOf("test")).to.equal(undefined);
      });
    });
  });
});
