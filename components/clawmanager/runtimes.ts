import * as pulumi from "@pulumi/pulumi";
import { PODS, PORTS, RELEASED_IMAGE, WORKSPACES, type RUNTIMES } from "../../plan/names/clawmanager";
import { Step } from "../base/step";
import { checksum, PodField, type Env } from "../kubernetes/env";
import { PRIVATE_RANGES } from "../kubernetes/network-policy";
import { deployment, podTemplate, probes, restartAnnotations, type DeploymentSpec } from "../kubernetes/workload";
import { gatewayUrl, hermesWebEnv, sharedEnv } from "./app-env";
import type { Claim, Context } from "./context";

type Runtime = (typeof RUNTIMES)[number];

function ownEnv(context: Context, runtime: Runtime): Env {
  if (runtime === "openclaw") {
    return {
      RUNTIME_GATEWAY_COMMAND: [
        // The supervisor would hand its own tokens to every agent.
        "/usr/bin/env -u RUNTIME_AGENT_CONTROL_TOKEN -u RUNTIME_AGENT_REPORT_TOKEN",
        "/usr/local/bin/openclaw gateway run --allow-unconfigured --auth token --bind lan --force",
      ].join(" "),
      OPENCLAW_GATEWAY_TOKEN: context.secret("openclaw-gateway-token"),
    };
  }
  return {
    HERMES_TUI_DIR: "/usr/local/lib/hermes-agent/ui-tui",
    // Hermes also reads the shared settings under these names.
    CLAWMANAGER_AGENT_PORT: String(PORTS.runtimeAgent),
    CLAWMANAGER_GATEWAY_PORT_START: String(PORTS.firstGateway),
    CLAWMANAGER_GATEWAY_PORT_END: String(PORTS.lastGateway),
    ...hermesWebEnv(context),
    // A gateway believes the forwarding headers from these ranges. The network policy lets only the app's pods connect.
    CLAWMANAGER_TRUSTED_PROXY_CIDRS: (context.args.podCidrs ?? PRIVATE_RANGES).join(),
  };
}

/** The shared pods in which "Lite" instances run as processes. Their supervisor switches users, so it needs root. */
export function createRuntime(
  context: Context,
  runtime: Runtime,
  workspaces: Claim,
  before: pulumi.Resource[],
): pulumi.Resource {
  const { scope, args } = context;
  const name = PODS[runtime];
  const describe = (image: pulumi.Input<string>): DeploymentSpec => ({
    name,
    labels: { "clawmanager.io/runtime-type": runtime },
    size: args.workloads[runtime],
    runsAgents: true,
    scaling: "external",
    // patchForce lets Pulumi overwrite an image that the app has set, when config has changed it since.
    annotations: { "pulumi.com/patchForce": "true", [RELEASED_IMAGE]: args.images[runtime] },
    container: {
      name: "runtime",
      image,
      env: {
        CLAWMANAGER_RUNTIME_TYPE: runtime,
        CLAWMANAGER_RUNTIME_DEPLOYMENT_NAME: name,
        CLAWMANAGER_RUNTIME_IMAGE_REF: image,
        CLAWMANAGER_BACKEND_URL: gatewayUrl(context),
        RUNTIME_AGENT_LISTEN_ADDR: `0.0.0.0:${PORTS.runtimeAgent}`,
        RUNTIME_AGENT_PUBLIC_PORT: String(PORTS.runtimeAgent),
        POD_IP: new PodField("status.podIP"),
        NODE_NAME: new PodField("spec.nodeName"),
        ...sharedEnv(context),
        ...ownEnv(context, runtime),
      },
      ports: [{ name: "agent", containerPort: PORTS.runtimeAgent }],
      volumeMounts: [{ name: workspaces.volume.name, mountPath: WORKSPACES.mountPath }],
      ...probes({ tcpSocket: { port: "agent" } }),
    },
    spec: { volumes: [workspaces.volume] },
    // The runtimes do not wait for the app, or their image pulls would wait for its own. Upstream starts them together
    // too.
    dependsOn: [workspaces.resource, ...before],
  });

  const released = args.images[runtime];
  const revision = checksum([pulumi.jsonStringify(podTemplate(describe(released)))]);
  const inputs = { kubeconfig: args.kubeconfig, namespace: scope.namespace, deployment: name, released, revision };
  const image = new Step("RuntimeImage", scope.name(name), inputs, { parent: scope.parent }, ["image"]);
  const { resource } = deployment(scope, describe(image.output("image")));
  if (runtime === "openclaw" && (args.upgradePools || args.clusterAdmin)) {
    const pools = { kubeconfig: args.kubeconfig, annotations: restartAnnotations(describe(released)) ?? {} };
    new Step("UpgradePools", scope.name("upgrade-pools"), pools, { parent: scope.parent, dependsOn: resource });
  }
  return resource;
}
