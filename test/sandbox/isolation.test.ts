import { lstatSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { expect } from "chai";
import { placesIn, sandboxEnvironment } from "../../sandbox/environment";
import { mirrorProject } from "../../sandbox/project";
import { describeOnLinux, isolated } from "./tools/support";

describeOnLinux("the sandbox's distance from the user's own set-up", () => {
  const inTemp = isolated();

  it("passes on no variable that could redirect a tool", () => {
    const theirs = [
      ...["PULUMI_ACCESS_TOKEN", "PULUMI_BACKEND_URL", "PULUMI_HOME", "PULUMI_STACK", "PULUMI_CONFIG_PASSPHRASE_FILE"],
      ...[
        "CLAWFLEET_S3_ENDPOINT",
        "HCLOUD_TOKEN",
        "HCLOUD_ENDPOINT",
        "KUBECONFIG",
        "KUBERNETES_SERVICE_HOST",
        "HTTPS_PROXY",
        "grpc_proxy",
      ],
    ];
    const outer = { ...Object.fromEntries(theirs.map((name) => [name, "theirs"])), PULUMI_PARALLEL: "2", PATH: "/bin" };
    const env = sandboxEnvironment(outer, placesIn("/s"), {
      passphrase: "p",
      endpoint: "e",
      token: "t",
      kubeconfig: "k",
      s3Endpoint: "s",
    });
    expect(Object.values(env)).not.to.include("theirs");
    expect(env).to.include({ PULUMI_PARALLEL: "2", PATH: "/s/bin:/bin", HCLOUD_TOKEN: "t", KUBECONFIG: "k" });
  });

  it("links the program, copies Pulumi.yaml, and leaves out stacks, history and kubeconfigs", () => {
    mkdirSync(inTemp("checkout"));
    for (const name of ["index.ts", "Pulumi.yaml", "Pulumi.prod.yaml", ".git", ".pulumi", "kubeconfig.yaml"]) {
      writeFileSync(inTemp("checkout", name), "");
    }
    mirrorProject(inTemp("checkout"), inTemp("project"));
    expect(readdirSync(inTemp("project"))).to.have.members(["index.ts", "Pulumi.yaml"]);
    expect(lstatSync(inTemp("project", "Pulumi.yaml")).isFile()).to.equal(true);
  });
});
