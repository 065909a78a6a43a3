#!/usr/bin/env node
// A checkout runs its source, and needs no build. The package has only the build.
const isCheckout = require("node:fs").existsSync(`${__dirname}/main.ts`);
if (isCheckout) require("./register.cjs");
require(isCheckout ? "./main.ts" : "../dist/cli/main.js").main();
