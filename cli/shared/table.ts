/** Lines up cells in columns. Those whose index is in `numeric` are aligned on the right. */
export function alignColumns(rows: string[][], numeric: number[] = []): string[] {
  const width = (column: number) => Math.max(...rows.map((cells) => cells[column]?.length ?? 0));
  const pad = (cell: string, column: number) =>
    numeric.includes(column) ? cell.padStart(width(column)) : cell.padEnd(width(column));
  return rows.map((cells) => cells.map(pad).join("  ").trimEnd());
}

export const table = (header: string[], rows: string[][]): string => alignColumns([header, ...rows]).join("\n");

export const indent = (line: string): string => `  ${line}`;

/** How long ago, to the minute, the hour or the day. */
export function age(time: string, now: Date): string {
  const minutes = Math.max(0, Math.floor((now.getTime() - Date.parse(time)) / 60_000));
  if (minutes < 120) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} days`;
}

/** A list under a title, after an empty line. There are no lines if it has no items. */
export const bulleted = (title: string, items: string[]): string[] =>
  items.length > 0 ? ["", title, ...items.map((item) => `  - ${item}`)] : [];
