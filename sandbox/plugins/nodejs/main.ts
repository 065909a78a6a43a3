// The language host: all that the engine needs to run a TypeScript program with the real Node SDK.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { ServerWritableStream } from "@grpc/grpc-js";
import { LanguageRuntimeService } from "@pulumi/pulumi/proto/language_grpc_pb";
import * as pb from "@pulumi/pulumi/proto/language_pb";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { runPlugin, unary } from "../protocol/rpc";

/** The SDK's exit code for an error that it has already shown. */
const ALREADY_REPORTED = 32;

const programs = new Set<ChildProcess>();
// The engine shakes hands only with a host that it attaches to; one that it starts gets the address last.
let engineAddress = process.argv.at(-1) ?? "";

process.on("exit", () => programs.forEach((program) => program.kill("SIGKILL")));
// The engine interrupts our whole process group. The program ends by that, and we have yet to report it.
process.on("SIGINT", () => {
  if (programs.size === 0) process.exit(0);
});

async function run(request: pb.RunRequest): Promise<pb.RunResponse> {
  const info = request.getInfo() ?? new pb.ProgramInfo();
  const options = info.getOptions()?.toJavaScript() ?? {};
  const flags = {
    monitor: request.getMonitorAddress(),
    engine: engineAddress,
    organization: request.getOrganization(),
    project: request.getProject(),
    "root-directory": info.getRootDirectory(),
    stack: request.getStack(),
    pwd: request.getPwd(),
    parallel: request.getParallel(),
  };
  const args = [
    ...(typeof options.nodeargs === "string" ? options.nodeargs.split(/\s+/).filter(Boolean) : []),
    require.resolve("@pulumi/pulumi/cmd/run", { paths: [info.getProgramDirectory()] }),
    ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
    ...(request.getDryrun() ? ["--dry-run"] : []),
    info.getEntryPoint() || ".",
    ...request.getArgsList(),
  ];
  const env = {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    PULUMI_NODEJS_TYPESCRIPT: String(options.typescript !== false),
    ...(typeof options.tsconfig === "string" && { PULUMI_NODEJS_TSCONFIG_PATH: options.tsconfig }),
  };

  const program = spawn(process.execPath, args, { env, stdio: ["ignore", "inherit", "inherit"] });
  programs.add(program);
  const [code, signal] = (await once(program, "exit")) as [number | null, string | null];
  programs.delete(program);

  const response = new pb.RunResponse();
  if (code === 0) return response;
  if (code === ALREADY_REPORTED) return response.setBail(true);
  return response.setError(`The program ended with ${signal ?? `exit code ${String(code)}`}`);
}

/** For `pulumi new` and `pulumi install`. */
function install(call: ServerWritableStream<pb.InstallDependenciesRequest, pb.InstallDependenciesResponse>): void {
  const npm = spawn("npm", ["install"], { cwd: call.request.getInfo()?.getProgramDirectory(), stdio: "pipe" });
  programs.add(npm);
  npm.stdout.on("data", (bytes: Buffer) => call.write(new pb.InstallDependenciesResponse().setStdout(bytes)));
  npm.stderr.on("data", (bytes: Buffer) => call.write(new pb.InstallDependenciesResponse().setStderr(bytes)));
  npm.on("error", (error) => call.emit("error", error));
  npm.on("close", (code) => {
    programs.delete(npm);
    if (code === 0) call.end();
    else call.emit("error", new Error(`npm install ended with exit code ${String(code)}`));
  });
}

runPlugin(LanguageRuntimeService, {
  handshake: unary((request: pb.LanguageHandshakeRequest) => {
    engineAddress = request.getEngineAddress();
    return new pb.LanguageHandshakeResponse();
  }),
  getPluginInfo: unary(() => new PluginInfo()),
  // Every plugin is in place before the engine starts.
  getRequiredPackages: unary(() => new pb.GetRequiredPackagesResponse()),
  getProgramDependencies: unary(() => new pb.GetProgramDependenciesResponse()),
  about: unary(() => new pb.AboutResponse().setExecutable(process.execPath).setVersion(process.version)),
  cancel: unary(() => new Empty()),
  installDependencies: install,
  run: unary(run),
});
