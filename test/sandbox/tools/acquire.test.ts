// Go, micromamba and Pulumi's download site are all replaced by scripts here.
import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { expect } from "chai";
import { findOnPath } from "../../../sandbox/system/paths";
import { execLine, quote, writeScript } from "../../../sandbox/system/shell";
import { acquireTools } from "../../../sandbox/tools";
import { requirePrerequisites } from "../../../sandbox/tools/prerequisites";
import { sdkVersion } from "../../../sandbox/tools/versions";
import { describeOnLinux, isolated, rejection } from "./support";

const MICROMAMBA = `while [ "$1" != --prefix ]; do shift; done; mkdir -p "$2/bin"`;
const GO = `case $1 in
  version) echo "go version go1.24.7 linux/amd64" ;;
  build) while [ "$1" != -o ]; do shift; done; : > "$2/pulumi"; : > "$2/pulumi-resource-kubernetes" ;;
esac`;
const OFFICIAL_CLI = `[ "$1" = version ] && echo v${sdkVersion("pulumi")} && exit
dir="$PULUMI_HOME/plugins/resource-$4-v$5"; mkdir -p "$dir"; cp "$0" "$dir/pulumi-resource-$4"`;

describeOnLinux("getting the sandbox's tools", () => {
  const inTemp = isolated();
  const realFetch = globalThis.fetch;
  let requests: number;
  let said: string[];
  const acquire = () => acquireTools((line) => said.push(line));

  beforeEach(() => {
    writeScript(inTemp("bin", "micromamba"), MICROMAMBA);
    writeScript(inTemp("bin", "go"), GO);
    for (const tool of ["flock", "mkdir", "cp"]) symlinkSync(findOnPath(tool) ?? tool, inTemp("bin", tool));
    Object.assign(process.env, { PATH: inTemp("bin"), CLAWFLEET_CACHE: inTemp("cache") });
    for (const name of ["CLAWFLEET_ENGINE", "MAMBA_EXE", "CONDA_EXE"]) process.env[name] = "";
    requests = 0;
    said = [];
    globalThis.fetch = () => Promise.reject(new Error(`offline ${++requests}`));
  });
  afterEach(() => (globalThis.fetch = realFetch));

  /** The SDK's installer runs in a child process, which needs a fetch of its own. */
  function serveInstaller(script: string) {
    globalThis.fetch = () => Promise.resolve(new Response(String(++requests)));
    const reply = `({ ok: true, text: async () => ${JSON.stringify(script)} })`;
    writeFileSync(inTemp("fetch.cjs"), `globalThis.fetch = async () => ${reply};`);
    process.env.NODE_OPTIONS = `--require ${JSON.stringify(inTemp("fetch.cjs"))}`;
  }

  it("prefers the official releases, and then needs no Go", async () => {
    rmSync(inTemp("bin", "go"));
    writeScript(inTemp("release", "pulumi"), OFFICIAL_CLI);
    writeScript(inTemp("release", "pulumi-language-nodejs"), execLine("true"));
    serveInstaller(`cp -r ${quote(inTemp("release"))} "$(mkdir -p "$3"; echo "$3")/bin"`);

    const { engine } = await acquire();
    expect(engine.description).to.include("official");
    expect([...engine.plugins.keys()]).to.have.members([
      "pulumi-language-nodejs",
      ...["hcloud", "kubernetes", "random", "tls"].map((name) => `pulumi-resource-${name}`),
    ]);
    expect(readFileSync(engine.cli, "utf8")).to.include(OFFICIAL_CLI);
  });

  it("builds from source if a download fails midway", async () => {
    serveInstaller("echo connection reset >&2; exit 1");
    expect((await acquire()).engine.description).to.include("built from source");
    expect(said.join()).to.include("connection reset");
  });

  it("builds from source when offline, and afterwards needs neither network nor prerequisites", async () => {
    const tools = await acquire();
    expect(tools.engine.description).to.include("built from source");

    process.env.PATH = "";
    expect(await acquire()).to.deep.equal(tools);
    expect(requests).to.equal(1);
  });

  it("names every missing prerequisite before it installs anything", async () => {
    rmSync(inTemp("bin", "micromamba"));
    writeScript(inTemp("bin", "go"), "echo go version go1.19.8 linux/amd64");
    expect(await rejection(acquire())).to.match(/micromamba.*Install.*\n.*Go 1\.21.*is 1\.19.*Install/);
    expect(said.join()).not.to.include("Installing");
    expect(() => requirePrerequisites({}, "win32")).to.throw(/dev container.*WSL 2/);
  });

  it("shows the output of an installer that fails", async () => {
    writeScript(inTemp("bin", "micromamba"), "echo nothing provides etcd; exit 1");
    expect(await rejection(acquire())).to.match(/conda-forge failed.*\n.*nothing provides etcd/);
  });

  it("refuses a route that it does not know", async () => {
    process.env.CLAWFLEET_ENGINE = "go";
    expect(await rejection(acquire())).to.include('"official" or "source"');
  });
});
