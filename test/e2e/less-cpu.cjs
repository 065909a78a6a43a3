// Settings for every process that the tests start. They change only what a command costs.
process.env.GOGC = "400";
// Pulumi's SDK formats a stack trace for each of its promises, and a short-lived process need not collect garbage early.
process.env.NODE_OPTIONS = "--stack-trace-limit=2 --max-semi-space-size=64";
process.env.NODE_OPTIONS += ` --require ${JSON.stringify(require.resolve("./optimise-later.cjs"))}`;
// Mocha's workers inherit that limit, and a failed test needs its whole trace.
Error.stackTraceLimit = 50;
