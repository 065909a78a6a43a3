// Runs before the sandbox's npm scripts. They start with `exec`, so that a signal sent to npm reaches the
// sandbox and not a shell in between, and Windows would refuse that word without saying what to do.
if (process.platform !== "linux") {
  process.stderr.write(
    "sandbox: The sandbox needs Linux. On Windows run `wsl --install` and work inside WSL 2; " +
      "on macOS use a Linux virtual machine.\n",
  );
  process.exit(1);
}
