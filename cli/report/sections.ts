/** The report's sections. One with nothing to say is left out. */
import { amountOf } from "../shared/cost";
import { accessChanges } from "./access";
import { poolChanges } from "./autoscaled";
import { quote, type Block, type Text } from "./markup";
import { isTouched, type NodeChange } from "./nodes";
import { costChanges, costIn, releaseChanges } from "./outputs";
import type { EngineStep, Preview } from "./preview";
import type { Acknowledged, Risk } from "./risks";
import { STREAMING } from "./source";
import { restarts } from "./workloads";

function table(heading: string, header: string[], rows: Text[][]): Block[] {
  return rows.length > 0 ? [{ heading }, { header, rows }] : [];
}

export function policySection(violations: Preview["violations"]): Block[] {
  // Several workloads may share an image, and so a finding.
  const rows = [...new Map(violations.map((one) => [one.policy + one.message, one])).values()]
    .sort((a, b) => Number(b.mandatory) - Number(a.mandatory) || a.policy.localeCompare(b.policy))
    .map(({ policy, mandatory, message }) => [quote(policy), mandatory ? "mandatory" : "advisory", quote(message)]);
  return table("Policies", ["Policy", "Level", "Finding"], rows);
}

export function riskSection(risks: Risk[], acknowledged: Acknowledged, file: string): Block[] {
  const rows = risks.map((risk) => [
    [`${risk.action} ${risk.what} `, quote(risk.name)],
    risk.loss,
    acknowledged(risk) ? "yes" : "NO",
  ]);
  const missing = risks.filter((risk) => !acknowledged(risk)).map(({ acknowledgement }) => acknowledgement);
  const howTo: Block[] = [{ paragraph: ["If this is intended, add to ", quote(file), ":"] }, { code: missing }];
  return [...table("Data at risk", ["Change", "Loss", "Acknowledged"], rows), ...(missing.length > 0 ? howTo : [])];
}

export function accessSection({ before, after }: Preview["outputs"]): Block[] {
  if (!after) return [];
  const rows = accessChanges(before, after).map(({ who, change }) => [quote(who), quote(change)]);
  return table("Access", ["Who", "Change"], rows);
}

const signed = (amount: number): string => `${amount < 0 ? "-" : "+"}${Math.abs(amount).toFixed(2)}`;

export function costSection({ before, after }: Preview["outputs"]): Block[] {
  const [old, next] = [costIn(before), costIn(after)];
  const heading = { heading: "Monthly cost" };
  if (!next) {
    const now = old ? `${amountOf(old)} ${old.currency} now. ` : "";
    const setting = quote(Object.entries(STREAMING).flat().join("="));
    return [heading, { paragraph: [`${now}The new cost and release are only in a preview made with `, setting, "."] }];
  }
  const was = old?.total ?? 0;
  const changes = costChanges(old, next);
  const total = `${amountOf(next)} ${next.currency}`;
  const atMost = (next.least ?? old?.least) === undefined ? "" : " at the maxima";
  const rows = changes.map((row) => [quote(row.item), String(row.before), String(row.after), signed(row.difference)]);
  const blocks: Block[] =
    changes.length === 0 && old?.least === next.least
      ? [{ paragraph: `${total}, unchanged, net of VAT.` }]
      : [
          {
            paragraph: `${amountOf(old ?? { total: 0 })} → ${total} (${signed(next.total - was)}${atMost}), net of VAT.`,
          },
          ...(rows.length > 0 ? [{ header: ["Item", "Before", "After", next.currency], rows }] : []),
        ];
  if (next.unpriced.length > 0) {
    blocks.push({ paragraph: ["Not counted, for want of a price: ", quote(next.unpriced.join(", "))] });
  }
  return [heading, ...blocks];
}

function nodeFate({ fate, successor, work, pool }: NodeChange): Text {
  const removal = pool === "gateway" ? "deleted" : "drained and deleted";
  if (successor) return [`${removal}; replaced by `, quote(successor.name)];
  return fate === "leaves" ? removal : fate === "joins" ? "joins" : work.join(", ");
}

export function nodeSection(nodes: NodeChange[]): Block[] {
  const rows = nodes.filter(isTouched).map((node) => [quote(node.name), nodeFate(node)]);
  return table("Nodes", ["Node", "Change"], rows);
}

export function autoscaledSection({ before, after }: Preview["outputs"]): Block[] {
  if (!after) return [];
  const rows = poolChanges(before, after).map(({ pool, change }) => [quote(pool), change]);
  return table("Autoscaled pools", ["Pool", "Change"], rows);
}

export function workloadSection(steps: EngineStep[]): Block[] {
  const rows = restarts(steps).map(({ name, effect, causes }) => [quote(name), effect, causes.join(", ")]);
  return table("Workloads that restart", ["Workload", "Effect", "What changes"], rows);
}

export function releaseSection({ before, after }: Preview["outputs"]): Block[] {
  if (!after) return [];
  const show = (value: string | undefined): Text => (value === undefined ? "none" : quote(value));
  const rows = releaseChanges(before, after).map((row) => [quote(row.key), show(row.before), show(row.after)]);
  return table("Release", ["Part", "Before", "After"], rows);
}

/** Only for a stack that is deployed already, since a first deployment would list hundreds. */
export function resourceSection(changes: EngineStep[], outputs: Preview["outputs"]): Block[] {
  const rows = changes.map(({ action, kind, name }) => [action, quote(kind), quote(name)]);
  return costIn(outputs.before) || changes.some(({ old }) => old)
    ? table("All changes", ["Action", "Kind", "Resource"], rows)
    : [];
}
