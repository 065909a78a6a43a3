// Runs before the sandbox's npm scripts and before its code is loaded, which other systems might refuse less clearly.
if (process.platform !== "linux") {
  process.stderr.write(
    "sandbox: The sandbox needs Linux. Open this project in its dev container, or on Windows in WSL 2. " +
      "See docs/sandbox.md#macos-and-windows.\n",
  );
  process.exit(1);
}
