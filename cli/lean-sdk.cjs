// Spares each run the work that Pulumi's SDK does for features that clawfleet does not use. They all still work.

/** Puts off loading a module until one of its functions is called. */
function defer(request, names) {
  let file;
  try {
    file = require.resolve(request);
  } catch {
    // A later SDK may not have it.
    return;
  }
  const load = () => {
    if (require.cache[file] === standIn) delete require.cache[file];
    return require(file);
  };
  const later = Object.fromEntries(names.map((name) => [name, (...args) => load()[name](...args)]));
  // Anything else that a later SDK exports loads it at once.
  const exports = new Proxy(later, { get: (_target, key) => later[key] ?? load()[key] });
  const standIn = { id: file, filename: file, loaded: true, children: [], exports };
  require.cache[file] ??= standIn;
}

// To serialise closures, these two load the TypeScript compiler and most of npm.
defer("@pulumi/pulumi/runtime/closure/serializeClosure", ["serializeFunction", "serializeFunctionAsync"]);
defer("@pulumi/pulumi/runtime/closure/codePaths", ["computeCodePaths"]);

// Pulumi formats a stack trace for each resource and for each of its promises, thousands in all, in case someone debugs
// the SDK. That was a third of the program's work, and made every checkpoint larger. Real errors keep theirs.
const BOOKKEEPING = process.env.PULUMI_DEBUG_PROMISE_LEAKS ? [] : ["callsites", "debuggablePromise"];
const mapTrace = Error.prepareStackTrace;
Error.prepareStackTrace = (error, frames) =>
  BOOKKEEPING.includes(frames[0]?.getFunctionName()) ? "" : mapTrace(error, frames);
