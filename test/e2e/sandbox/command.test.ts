import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { findOnPath } from "../../../sandbox/system/paths";
import { quote, writeScript } from "../../../sandbox/system/shell";
import { until } from "../../sandbox/tools/support";
import { inSandbox, launch, npmRun, offline } from "./support";

/** Leaves a process in a session of its own, as Pulumi does with its plugins. */
const LINGER = "setsid sleep 600 & echo ready; sleep 600";

describe("npm run sandbox", () => {
  const inTemp = offline();

  it("runs two at once, leaves stdout to the command, and exits as it did", async () => {
    const script = "pulumi stack --show-name; echo $HCLOUD_ENDPOINT; read code; exit $code";
    const runs = [0, 7].map((code) => ({ code, run: launch(inTemp(), inSandbox("sh", "-c", script)) }));
    for (const { run } of runs) await run.printed("/v1");

    const printed = new Set<string>();
    for (const { code, run } of runs) {
      run.type(`${code}\n`);
      const result = await run.ended;
      expect(result.code).to.equal(code);
      expect(result.stdout).to.match(/^trial\nhttp:\/\/127\.0\.0\.1:\d+\/v1\n$/);
      printed.add(result.stdout);
    }
    expect(printed.size).to.equal(2);
    expect(runs[0]?.run.leftovers()).to.deep.equal([]);
  });

  it("exits 127 if there is no such command", async () => {
    const { code, stderr } = await launch(inTemp(), inSandbox("plumi", "up")).ended;
    expect(code).to.equal(127);
    expect(stderr).to.include("plumi: command not found");
  });

  it("touches none of the user's files", async () => {
    mkdirSync(inTemp("theirs"));
    const theirs = {
      PULUMI_HOME: inTemp("theirs"),
      PULUMI_BACKEND_URL: `file://${inTemp("theirs")}`,
      KUBECONFIG: inTemp("theirs", "kube"),
    };
    const script =
      "pulumi config set a b && kubectl config set-context c && rm Pulumi.yaml Pulumi.trial.yaml && ls Pulumi*";
    const { stdout, stderr } = await launch(inTemp(), inSandbox("sh", "-c", script), theirs).ended;

    expect(stdout + stderr).to.match(/Context "c" created[^]*No such file/);
    expect(readdirSync(inTemp("theirs"))).to.deep.equal([]);
    expect(readFileSync(inTemp("Pulumi.trial.yaml"), "utf8")).to.equal("config: {}\n");
  });

  for (const [what, send, expected] of [
    ["Ctrl-C", (pid: number) => process.kill(-pid, "SIGINT"), 130],
    ["SIGTERM to npm alone", (pid: number) => process.kill(pid, "SIGTERM"), 143],
    ["SIGKILL", (pid: number) => process.kill(-pid, "SIGKILL"), null],
  ] as const) {
    it(`leaves nothing behind after ${what}`, async () => {
      const run = launch(inTemp(), inSandbox("sh", "-c", LINGER));
      await run.printed("ready");
      expect(run.leftovers().join()).to.include("sleep");
      send(run.pid);
      expect((await run.ended).code).to.equal(expected);
      await until("all is gone", () => run.leftovers().length === 0, 2000);
    });
  }

  it("lets an interactive shell survive Ctrl-C", async () => {
    // Without job control the shell shares our process group, so the terminal interrupts the sandbox as well.
    const shell = inSandbox("env", "PS1=prompt>", "bash", "--norc", "+m", "-i").map(quote).join(" ");
    const run = launch(inTemp(), ["script", "--quiet", "--return", "--command", `exec ${shell}`, "/dev/null"]);
    await run.printed("prompt>");
    run.type("\x03");
    await run.printed("^C");
    run.type("sleep 6; exit 5\n");
    expect((await run.ended).code).to.equal(5);
    expect(run.leftovers()).to.deep.equal([]);
  });

  describe("with no tools cached", () => {
    let bare: NodeJS.ProcessEnv;
    beforeEach(() => {
      mkdirSync(inTemp("bin"));
      for (const tool of ["node", "npm", "sh", "flock", "mkdir", "sleep"])
        symlinkSync(findOnPath(tool) ?? tool, inTemp("bin", tool));
      bare = {
        PATH: inTemp("bin"),
        CLAWFLEET_CACHE: inTemp("cache"),
        CLAWFLEET_ENGINE: "source",
        MAMBA_EXE: "",
        CONDA_EXE: "",
      };
    });

    it("names all missing prerequisites", async () => {
      const { code, stderr } = await launch(inTemp(), inSandbox("true"), bare).ended;
      expect(code).to.equal(1);
      expect(stderr).to.match(/micromamba.*Install.*\n.*Go 1.*Install/);
    });

    it("reports a malformed stack file first", async () => {
      writeFileSync(inTemp("Pulumi.trial.yaml"), "config: [");
      const { code, stderr } = await launch(inTemp(), inSandbox("true"), bare).ended;
      expect(code).to.equal(1);
      expect(stderr)
        .to.include(`${path.basename(inTemp())}/Pulumi.trial.yaml is not valid YAML at line 1`)
        .and.not.include("micromamba");
    });

    it("leaves nothing behind after Ctrl-C during an install by npm start", async () => {
      for (const tool of ["micromamba", "go"]) writeScript(inTemp("bin", tool), '[ "$1" = version ] || sleep 600');
      const run = launch(inTemp(), npmRun("start", "--stack-file", "Pulumi.trial.yaml"), bare);
      await until("the installer runs", () => run.leftovers().some((command) => command.startsWith("sleep")), 60_000);
      process.kill(-run.pid, "SIGINT");
      expect((await run.ended).code).to.equal(130);
      expect(run.leftovers()).to.deep.equal([]);
    });
  });
});
