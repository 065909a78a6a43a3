/** The first whole number from `low` to `high` that passes. All that follow one that passes must pass too. */
export function firstPassing(low: number, high: number, passes: (n: number) => boolean): number | undefined {
  let [failing, passing] = [low - 1, low];
  for (let step = 1; passing > high || !passes(passing); step *= 2) {
    if (passing >= high) return undefined;
    [failing, passing] = [passing, Math.min(passing + step, high)];
  }
  while (passing - failing > 1) {
    const middle = Math.floor((failing + passing) / 2);
    if (passes(middle)) passing = middle;
    else failing = middle;
  }
  return passing;
}

/** The largest number up to `most` that fits, or 0. */
export const largestFitting = (most: number, fits: (n: number) => boolean): number =>
  (firstPassing(1, most, (n) => !fits(n)) ?? most + 1) - 1;

/** Up to here a further node also brings a further replica of the app, the edge and each volume. */
const DEFAULTS_SETTLE = 4;

/** The fewest nodes, from `low` to `high`, that are enough. */
export function fewestNodes(low: number, high: number, isEnough: (count: number) => boolean): number | undefined {
  if (low > high || (high >= DEFAULTS_SETTLE && !isEnough(high))) return undefined;
  for (let count = low; count < Math.min(DEFAULTS_SETTLE, high + 1); count++) if (isEnough(count)) return count;
  return firstPassing(Math.max(low, DEFAULTS_SETTLE), high, isEnough);
}
