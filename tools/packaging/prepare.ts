/** npm runs this before it packs, when it installs the package from git, and after `npm install` in a checkout. */
import { realpathSync } from "node:fs";
import { build, ROOT } from "./build";
import { adoptStackFiles } from "./template";

const { npm_command: command = "", npm_config_local_prefix: project } = process.env;
const isOwnInstall = project && realpathSync(project) === ROOT && !["pack", "publish", "link"].includes(command);

// A checkout runs from source, so its `npm install` need not wait for a build.
if (isOwnInstall) for (const note of adoptStackFiles(ROOT)) console.log(note);
else build();
