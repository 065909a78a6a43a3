// Mocha's settings for the whole suite. The longest files start first, so that no core is idle at the end.
const { readdirSync } = require("node:fs");
const path = require("node:path");

/** Beginnings of paths, by how long their files take. Any other file is short. */
const LONGEST_FIRST = [
  ...["stack/pools", "packaging/", "stack/killed", "stack/control-plane", "stack/prod", "delivery/production"],
  ...["stack/autoscale", "stack/containers", "stack/", "upgrade/", "delivery/", "sandbox/", "cluster/"],
];
const rank = (file) => [...LONGEST_FIRST, ""].findIndex((start) => file.startsWith(start));

const spec = readdirSync(__dirname, { recursive: true })
  .filter((file) => file.endsWith(".test.ts"))
  .sort((a, b) => rank(a) - rank(b))
  .map((file) => path.join(__dirname, file));

module.exports = { ...require("./mocharc.json"), spec };
