import * as pulumi from "@pulumi/pulumi";

/** The engine's slots for the balancers, the keys and the waits that run beside the servers. */
const SPARE_SLOTS = 16;

/** A resource holds one of the engine's slots for as long as it waits, so servers beyond them are made in batches. */
export function parallelismWarning(serverCount: number, slots: number): string | undefined {
  if (!(slots >= 1) || serverCount <= slots) return undefined;
  const enough = 2 ** Math.ceil(Math.log2(serverCount + SPARE_SLOTS));
  return (
    `Pulumi runs ${slots} operations at once here, so ${serverCount} servers are created in ` +
    `${Math.ceil(serverCount / slots)} batches. To create them together, run \`pulumi up --parallel ${enough}\` ` +
    `or set PULUMI_PARALLEL=${enough}.`
  );
}

/** @param serverCount how many servers this run has to create */
export function warnOfParallelism(serverCount: number): void {
  // The SDK sets this from the engine's --parallel, and has no function that returns it.
  const warning = parallelismWarning(serverCount, Number(process.env.PULUMI_NODEJS_PARALLEL));
  if (warning) void pulumi.log.warn(warning);
}
