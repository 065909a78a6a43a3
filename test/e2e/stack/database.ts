/** A real MySQL behind the sandbox's cluster: the dump and load Jobs that the stack makes are really run against it. */
import type { V1PodSpec } from "@kubernetes/client-node";
import { expect } from "chai";
import { declaredBy } from "../../support/stack";
import { runDumpPod } from "../services/support/dump-pod";
import type { Variables } from "../services/support/kubelet";
import { Mysql } from "../services/support/mysql";
import type { Stack } from "./harness";

const PASSWORDS = { root: "root-password", app: "app-password" };

export async function startDatabase(stack: Stack) {
  const mysql = await Mysql.create(await declaredBy());
  const server = await mysql.container(PASSWORDS).serve();
  const query = (text: string) => mysql.query("app", PASSWORDS.app, text);
  /** The names of the Jobs, as they start. */
  const jobs: string[] = [];
  stack.cluster.runJobs(/^(mysql-|clawmanager-bootstrap)/, async (pod, { secret }) => {
    const name = pod.metadata.labels?.["job-name"] ?? "";
    jobs.push(name);
    if (!name.startsWith("mysql-")) return { succeeded: true };
    const secrets = { ...secret("clawmanager-dumps-keys"), ...secret("clawmanager-restore-keys") } as Variables;
    const env = { DB_HOST: "127.0.0.1", DB_PORT: String(mysql.port), DB_PASSWORD: PASSWORDS.app };
    const { code, message } = await runDumpPod(pod.spec as V1PodSpec, { secrets, env });
    return { succeeded: code === 0, message };
  });
  async function sql(text: string): Promise<string> {
    const { code, stdout, stderr } = await query(text);
    expect(code, stderr).to.equal(0);
    return stdout.trim();
  }
  return { sql, jobs, stop: () => server.end("SIGKILL") };
}
export type Database = Awaited<ReturnType<typeof startDatabase>>;
