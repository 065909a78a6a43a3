/** The fleet as a Mermaid flowchart. */
import { isTouched, type NodeChange, type Server } from "./nodes";

const STYLES = {
  joins: "fill:#dafbe1,stroke:#1a7f37,color:#000",
  leaves: "fill:#ffebe9,stroke:#cf222e,color:#000",
  changes: "fill:#fff8c5,stroke:#9a6700,color:#000",
};
const STYLE_OF = { joins: "joins", leaves: "leaves", replaced: "changes", stays: "changes" } as const;

/** In a pool with more nodes than this, those with the same change share one box. */
const MOST_BOXES = 6;

/** Mermaid reads HTML, entities, Markdown and directives inside quotes, so a label keeps only harmless characters. */
const label = (...lines: string[]): string =>
  `"${lines.map((line) => line.replace(/[^a-z0-9 .,-]/gi, "-").slice(0, 80)).join("<br>")}"`;

const hardware = ({ serverType, location }: Server): string => `${serverType} in ${location}`;

function details(node: NodeChange): string[] {
  const { fate, successor, work } = node;
  if (successor) return [hardware(node), `replaced by ${hardware(successor)}`];
  return [hardware(node), ...(fate === "stays" ? work : [fate])];
}

function boxes(pool: string, nodes: NodeChange[]): { lines: string[]; node: NodeChange }[] {
  if (nodes.length <= MOST_BOXES) {
    const short = (name: string): string => name.slice(Math.max(0, name.lastIndexOf(`${pool}-`)));
    return nodes.map((node) => ({ lines: [short(node.name), ...details(node)], node }));
  }
  const keyOf = (node: NodeChange): string => details(node).join();
  return [...new Map(nodes.map((node) => [keyOf(node), node]))].map(([key, node]) => {
    const count = nodes.filter((other) => keyOf(other) === key).length;
    return { lines: [`${count} of ${nodes.length}`, ...details(node)], node };
  });
}

export function picture(nodes: NodeChange[]): string[] {
  const pools = [...new Set(nodes.map(({ pool }) => pool))];
  const control = pools.indexOf("control");
  const subgraphs = pools.flatMap((pool, p) => [
    `  subgraph p${p}[${label(pool)}]`,
    ...boxes(
      pool,
      nodes.filter((node) => node.pool === pool),
    ).map(
      ({ lines, node }, n) => `    p${p}n${n}[${label(...lines)}]${isTouched(node) ? `:::${STYLE_OF[node.fate]}` : ""}`,
    ),
    "  end",
  ]);
  return [
    "flowchart LR",
    ...subgraphs,
    ...pools.flatMap((_, p) => (control < 0 || p === control ? [] : `  p${control} --- p${p}`)),
    ...Object.entries(STYLES).map(([name, style]) => `  classDef ${name} ${style}`),
  ];
}
