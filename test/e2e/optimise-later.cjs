// Most processes end before V8's optimising compiler has paid for itself. NODE_OPTIONS does not take this flag.
require("node:v8").setFlagsFromString("--interrupt-budget=1000000");
