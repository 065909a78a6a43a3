import { expect } from "chai";
import { describeEnding, endingOutputs } from "../../cli/progress/ending";
import { Progress } from "../../cli/progress/progress";

const urn = (types: string, name: string) => `urn:pulumi:dev::acme::${types}::${name}`;
const SERVER = urn("clawfleet:index:Fleet$hcloud:index/server:Server", "fleet-control-1");
const MYSQL = urn("clawfleet:index:ClawManager$kubernetes:apps/v1:Deployment", "clawmanager-mysql");
const UNAVAILABLE = "[MinimumReplicasUnavailable] Deployment does not have minimum availability.";

function follow(env: NodeJS.ProcessEnv = {}) {
  const [said, logged]: [string[], string[]] = [[], []];
  let now = 0;
  const progress = new Progress({ say: (line) => said.push(line), log: (line) => logged.push(line) }, env, () => now);
  const send = (event: object) => progress.read(JSON.stringify({ sequence: 0, ...event }));
  const step = (of: string, op: string, planning = false) => ({
    metadata: { op, urn: of, new: { custom: true, inputs: { password: "an input" } } },
    planning,
  });
  return {
    progress,
    send,
    start: (of: string, op = "create", planning = false) => send({ resourcePreEvent: step(of, op, planning) }),
    finish: (of: string, op = "create") => send({ resOutputsEvent: step(of, op) }),
    tell: (severity: string, message: string, more = {}) => send({ diagnosticEvent: { severity, message, ...more } }),
    wait(seconds: number) {
      for (let second = 0; second < seconds; second++) {
        now += 1000;
        progress.tick();
      }
    },
    /** Without the first line, and without the times. */
    said: () => said.slice(1).map((line) => line.slice(8)),
    logged: () => logged.join("\n"),
  };
}

describe("the progress of an up", () => {
  it("names each phase that changes something, once, and ends with the counts", () => {
    const run = follow();
    run.start(MYSQL, "create", true);
    run.start(urn("clawfleet:index:Edge$kubernetes:core/v1:Service", "edge"), "same");
    run.start(urn("clawfleet:index:Edge$tls:index/privateKey:PrivateKey", "edge"));
    for (const one of [SERVER, `${SERVER}0`, MYSQL]) run.start(one);
    run.start(urn("clawfleet:index:Reboots$kubernetes:apps/v1:DaemonSet", "kured"));
    run.start(urn("kubernetes:core/v1:Namespace", "billing"));
    run.send({ summaryEvent: { resourceChanges: { same: 9, create: 6, delete: 1 } } });
    run.progress.end(0);
    expect(run.said()).to.deep.equal([
      "Secrets and certificates",
      "Network, load balancers and servers",
      "ClawManager",
      "Add-ons",
      "Your own resources",
      "Done: 6 created, 1 deleted",
    ]);
    expect(run.logged()).to.include("Server fleet-control-1: create started").and.not.include("an input");
  });

  it("says what it waits for after a silence", () => {
    const run = follow();
    run.start(SERVER);
    run.start(urn("clawfleet:index:Cluster$pulumi-nodejs:dynamic/clawfleet:Member", "cluster-workers-2"), "delete");
    run.wait(20);
    run.finish(SERVER);
    run.wait(60);
    expect(run.said().slice(2)).to.deep.equal([
      "  waiting for Server fleet-control-1, and 1 more",
      "  waiting for node workers-2 to leave",
    ]);
  });

  it("counts the steps while none of them is slow", () => {
    const run = follow();
    run.wait(15);
    for (const one of [SERVER, `${SERVER}0`]) {
      run.start(one);
      run.wait(8);
      run.finish(one);
    }
    expect(run.said()).to.deep.equal([
      "  comparing the stack with its file",
      "Network, load balancers and servers",
      "  1 step done",
    ]);
  });

  it("keeps a passing status for the log, and shows one that lasts", () => {
    for (const [seconds, shown] of [
      [50, false],
      [70, true],
    ] as const) {
      const run = follow();
      run.start(MYSQL);
      run.tell("warning", UNAVAILABLE, { urn: MYSQL, ephemeral: true });
      run.wait(seconds);
      run.finish(MYSQL);
      run.wait(60);
      expect(run.said().filter((line) => line.includes(UNAVAILABLE))).to.have.length(Number(shown));
      expect(run.logged()).to.include(`Deployment clawmanager-mysql: ${UNAVAILABLE}`);
    }
  });

  it("shows every other warning once, with those of policies, and counts them", () => {
    const run = follow();
    for (const phase of ["preview", "update"]) {
      run.tell("warning", "access has no value.\n");
      run.tell("debug", phase);
    }
    const message = "<{%fg 3%}>too dear<{%reset%}>";
    run.send({ policyEvent: { policyName: "budget", message, enforcementLevel: "advisory" } });
    run.progress.end(0);
    expect(run.said()).to.deep.equal([
      "Warning: access has no value.",
      "Warning: Policy budget: too dear",
      "Done: no changes, with 2 warnings above",
    ]);
  });

  it("shows errors and what Pulumi prints beside its events, without the environment's secrets", () => {
    const run = follow({ HCLOUD_TOKEN: "the-token-itself" });
    run.tell("error", "the-token-itself is refused", { urn: SERVER });
    run.tell("error", "no such image", { urn: MYSQL, ephemeral: true });
    run.tell("debug", "RegisterResource RPC finished: resp: result,,,an output");
    run.progress.read("error: the stack is currently locked");
    run.progress.read('{"sequence":7,"resourcePreEvent":{"metadata":{"new":{"inputs":"an input');
    run.progress.end(255);
    expect(run.said()).to.deep.equal([
      "Error: Server fleet-control-1: [secret] is refused",
      "Error: Deployment clawmanager-mysql: no such image",
      "error: the stack is currently locked",
      "Warning: One of Pulumi's events could not be read.",
      "Failed: Pulumi ended with exit code 255",
    ]);
    expect(run.logged()).to.not.match(/the-token-itself|an input|an output/);
  });
});

describe("the ending of an up", () => {
  const addOn = (key: string) => ({ key, images: {}, workloads: [] });
  const ending = (outputs: object, isFirst = false) => describeEnding("prod", endingOutputs.parse(outputs), isFirst);
  const site = { url: "https://claw.example.com", webAddresses: { ipv4: "203.0.113.7", ipv6: "2001:db8::7" } };

  it("gives the address, the way to the password, the cost and the DNS records", () => {
    expect(ending({ ...site, adminPassword: "hush", monthlyCost: { currency: "EUR", total: 31.5 } }, true))
      .to.match(/Address +https:\/\/claw\.example\.com\n +Login +admin, .*adminPassword --show-secrets --stack prod/)
      .and.include("31.50 EUR a month")
      .and.match(/Point claw\.example\.com .* A 203\.0\.113\.7 and AAAA 2001:db8::7\./)
      .and.include("LLM model")
      .and.not.include("hush");
  });

  it("gives the cost as a range if pools are autoscaled", () => {
    const monthlyCost = { currency: "EUR", least: 31.5, total: 90 };
    expect(ending({ ...site, monthlyCost })).to.include("31.50 to 90.00 EUR a month");
  });

  it("asks for a domain, backups and monitoring only where they are missing", () => {
    for (const url of ["https://203.0.113.7", "https://[2001:db8::7]"]) {
      expect(ending({ url })).to.match(/Set domain[^]*Set backups[^]*Set monitoring/);
    }
    const whole = { ...site, backupFolder: "prod", addOns: [addOn("dns"), addOn("monitoring")] };
    expect(ending(whole)).to.not.include("Next:");
  });
});
