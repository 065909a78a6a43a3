/** For a command that must clean up. Every signal is caught, since npm repeats the Ctrl-C that the terminal has sent. */
export function onInterruption(message: string): AbortSignal {
  const abort = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => abort.abort());
  // The terminal may be gone, and the clean-up must go on without it.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  abort.signal.addEventListener("abort", () => console.error(message));
  return abort.signal;
}
