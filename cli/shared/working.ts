/** Shows on stderr that a command is at work. */

/** In a terminal someone is watching. Elsewhere a quick command stays silent, as cron and monitors expect. */
const FIRST_MS = { terminal: 300, other: 30_000 };
const AGAIN_MS = 30_000;

/** Such as 2:05. */
export function clock(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

/** Goes on until the function that it returns is called, and never keeps the process alive. */
export function showWorking(
  activity: string,
  stream: { isTTY?: boolean; write(text: string): unknown } = process.stderr,
): () => void {
  const began = Date.now();
  const show = (text: string): void => {
    stream.write(`${text}\n`);
    timer = setTimeout(() => show(`${activity} ... ${clock(Date.now() - began)}`), AGAIN_MS).unref();
  };
  let timer = setTimeout(() => show(`${activity} ...`), stream.isTTY ? FIRST_MS.terminal : FIRST_MS.other).unref();
  return () => clearTimeout(timer);
}
