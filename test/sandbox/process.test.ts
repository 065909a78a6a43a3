import { readFileSync } from "node:fs";
import { expect } from "chai";
import { capture, startProcess } from "../../sandbox/system/process";
import { describeOnLinux, isAlive, isolated, until } from "./tools/support";

describeOnLinux("sandbox processes", () => {
  const inTemp = isolated();

  it("captures both streams and the exit code", async () => {
    const result = await capture("sh", ["-c", "echo out; echo err >&2; exit 3"]);
    expect(result).to.deep.equal({ code: 3, stdout: "out\n", stderr: "err\n" });
  });

  it("reports a signal, a missing command and a file that cannot run as a shell does", async () => {
    expect((await capture("sh", ["-c", "kill -TERM $$"])).code).to.equal(143);
    expect(await capture("no-such-tool", [])).to.include({ code: 127, stderr: "no-such-tool: command not found\n" });
    expect((await capture(inTemp(), [])).code).to.equal(126);
  });

  it("stops descendants that left the process group, and no other process", async () => {
    const logFile = inTemp("log");
    const bystander = startProcess("sleep", ["60"], { logFile });
    const server = startProcess("sh", ["-c", "setsid sleep 60 & echo $!; wait"], { logFile });
    await until("it has forked", () => readFileSync(logFile, "utf8") !== "");

    await server.stop();
    await until("the descendant is gone", () => !isAlive(Number(readFileSync(logFile, "utf8"))));
    expect(isAlive(bystander.pid ?? 0)).to.equal(true);
    await bystander.stop();
  });

  it("kills an aborted command even if it ignores SIGTERM", async () => {
    const abort = new AbortController();
    const options = { signal: abort.signal, onOutput: () => abort.abort() };
    expect((await capture("sh", ["-c", "trap '' TERM; echo ready; sleep 60"], options)).code).to.equal(137);
  });
});
