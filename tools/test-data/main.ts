import { Command } from "commander";
import { run } from "../../cli/shared/run";
import { fetchAll } from "./fetch";
import { dataDir, PUBLIC_FILES } from "./files";

const command = new Command("npm run test:data --")
  .description("Fetch the public reference data of the end-to-end tests. CLAWFLEET_REFERENCE names another directory.")
  .action(async () => {
    console.log(`The reference data is kept in ${dataDir()}`);
    process.exitCode = (await fetchAll(PUBLIC_FILES, dataDir(), (line) => console.log(`  ${line}`))) ? 0 : 1;
  });
run(() => command.parseAsync());
