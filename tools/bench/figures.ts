export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export const row = (label: string, text: string) => console.log(`  ${label.padEnd(72)} ${text}`);

/** Prints a median with the values behind it, and returns it. */
export function figure(label: string, values: number[], unit = ""): number {
  const show = (value: number) => value.toFixed(unit === "s" ? 1 : 0);
  row(label, `${`${show(median(values))} ${unit}`.padEnd(10)} (${values.map(show).join(", ")})`);
  return median(values);
}

/** Prints delays that follow one another, and returns their sum. */
export function chain(label: string, links: [string, number][]): number {
  for (const [what, seconds] of links) row(`  ${what}`, `${seconds.toFixed(1)} s`);
  const sum = links.reduce((total, [, seconds]) => total + seconds, 0);
  row(label, `${sum.toFixed(1)} s`);
  return sum;
}

export function verdict(label: string, value: number, limit: number): void {
  const show = (number: number) => String(Number(number.toFixed(2)));
  row(label, `${show(value).padEnd(10)} ${value <= limit ? "holds" : "MISSED"}: at most ${show(limit)}`);
}

export async function repeat<T>(runs: number, work: (run: number) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let run = 1; run <= runs; run++) results.push(await work(run));
  return results;
}
