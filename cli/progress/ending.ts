/** What a person needs once a stack is deployed: its address, the login, the cost, and what to do next. */
import { isIP } from "node:net";
import { z } from "zod";
import { describeRoom } from "../../plan/capacity/output";
import { costOutput, describeCost } from "../shared/cost";
import { looseEnds } from "../shared/loose-ends";
import { stackOutputs } from "../shared/outputs";
import { alignColumns, bulleted, indent } from "../shared/table";

/** Read without `--show-secrets`. An output that config has made secret is then a plain text, and is left out. */
export const endingOutputs = z.object({
  url: z.string(),
  webAddresses: stackOutputs.shape.webAddresses.catch(undefined),
  addOns: stackOutputs.shape.addOns.catch(undefined),
  capacity: stackOutputs.shape.capacity.catch(undefined),
  monthlyCost: costOutput.optional().catch(undefined),
  backupFolder: z.string().optional(),
});
export type EndingOutputs = z.output<typeof endingOutputs>;

export const passwordCommand = (stack: string): string =>
  `pulumi stack output adminPassword --show-secrets --stack ${stack}`;

export function factsOf({ monthlyCost, capacity }: EndingOutputs, address: string, login: string): string[] {
  return alignColumns([
    ["Address", address],
    ["Login", login],
    ...(monthlyCost?.total ? [["Cost", describeCost(monthlyCost)]] : []),
    ...(capacity ? [["Room", describeRoom(capacity)]] : []),
  ]).map(indent);
}

function hasDomain(url: string): boolean {
  return !URL.canParse(url) || !isIP(new URL(url).hostname.replace(/^\[|\]$/g, ""));
}

/** @param isFirst whether the stack has just come up for the first time */
export function describeEnding(stack: string, outputs: EndingOutputs, isFirst: boolean): string {
  const { url, webAddresses, addOns = [], backupFolder } = outputs;
  const next = [
    ...looseEnds({
      domain: hasDomain(url) ? url.replace("https://", "") : undefined,
      addresses: webAddresses,
      addOns,
      hasBackups: backupFolder !== undefined,
    }),
    ...(isFirst
      ? ["Log in, and add an active LLM model in the admin pages. No instance can be made without one."]
      : []),
  ];
  return [
    `${stack} is deployed.`,
    "",
    ...factsOf(outputs, url, `admin, with the password from \`${passwordCommand(stack)}\``),
    ...bulleted("Next:", next),
  ].join("\n");
}
