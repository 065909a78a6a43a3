import { Command } from "commander";
import { EXIT, runMonitor } from "./monitor";
import { toReport, toTable } from "./verify/check";
import { checkCluster, connectTo, edgeCertificates } from "./verify/cluster";
import { checkSite } from "./verify/site";
import { readStack } from "./verify/stack";

/** Every signal is caught, since npm passes on the Ctrl-C that the terminal has sent us already. */
function interruption(): AbortSignal {
  const abort = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => abort.abort());
  // The terminal may be gone, and the clean-up must go on without it.
  process.stderr.on("error", () => undefined);
  abort.signal.addEventListener("abort", () => console.error("Interrupted. Removing what was made ..."));
  return abort.signal;
}

async function verify({ stack: name, json }: { stack?: string; json?: boolean }): Promise<void> {
  const stack = await readStack(name, process.env);
  const cluster = await connectTo(stack.kubeconfig);
  const signal = interruption();
  if (!json) console.error(`Trying ${stack.url} and its cluster. This takes a minute or two.`);
  const [site, inside] = await Promise.all([
    edgeCertificates(cluster.kube).then((held) => checkSite(stack, held, signal)),
    checkCluster(cluster, stack, signal),
  ]);
  if (signal.aborted) throw new Error(`Nothing was judged. ${inside.at(-1)?.detail ?? ""}`);
  const report = toReport([...site, ...inside]);
  console.log(json ? JSON.stringify(report, null, 2) : toTable(report));
  process.exitCode = report.ok ? EXIT.good : EXIT.bad;
}

runMonitor(
  new Command("npm run -s verify --")
    .description(
      "Try a deployed stack as its users and their agents would. " +
        "Exits with 0 if no check fails, 1 if one does, and 2 if it cannot start or is interrupted.",
    )
    .option("--stack <name>", "the stack to try (default: the selected one)")
    .option("--json", "print JSON in place of a table")
    .action(verify),
);
