import { NAMESPACE_PREFIX, PORTS, SERVICES, WORKSPACES } from "../../plan/names/clawmanager";
import { PodField, type Env } from "../kubernetes/env";
import type { Context } from "./context";

export const gatewayUrl = ({ scope }: Context): string => `http://${scope.host(SERVICES.gateway)}:${PORTS.api}`;

/** What the app and the runtimes must agree on. */
export function sharedEnv({ secret }: Context): Env {
  return {
    RUNTIME_WORKSPACE_ROOT: WORKSPACES.mountPath,
    RUNTIME_GATEWAY_PORT_START: String(PORTS.firstGateway),
    RUNTIME_GATEWAY_PORT_END: String(PORTS.lastGateway),
    RUNTIME_AGENT_CONTROL_TOKEN: secret("runtime-agent-control-token"),
    RUNTIME_AGENT_REPORT_TOKEN: secret("runtime-agent-report-token"),
    POD_NAME: new PodField("metadata.name"),
    POD_NAMESPACE: new PodField("metadata.namespace"),
  };
}

/** What Hermes's web desktop needs, alike on the app and on its runtime. The app refuses these from a Secret. */
export const hermesWebEnv = (context: Context): Env => ({
  CLAWMANAGER_HERMES_DESKTOP_WEB_ENABLED: "true",
  CLAWMANAGER_CONTROL_UI_ORIGIN: gatewayUrl(context),
});

/** What the server needs in order to start, in the app's pods and in the migration's. */
export function serverEnv({ scope, args, secret, userEnv }: Context): Env {
  const { singleWriter, shared } = args.storage.classes;
  return {
    ...userEnv,
    JWT_SECRET: secret("jwt-secret"),
    // The prefix makes the server derive its 32 bytes from text of any length.
    AUTH_CONFIG_PASSPHRASE: secret("auth-config-key"),
    AUTH_CONFIG_ENCRYPTION_KEY: "sha256:$(AUTH_CONFIG_PASSPHRASE)",
    SERVER_MODE: "release",
    // The app reads SERVER_MODE but does nothing with it.
    GIN_MODE: "release",
    K8S_MODE: "incluster",
    K8S_NAMESPACE: NAMESPACE_PREFIX,
    K8S_STORAGE_CLASS: singleWriter,
    K8S_CONTROL_PLANE_STORAGE_CLASS: singleWriter,
    K8S_INSTANCE_STORAGE_CLASS: singleWriter,
    K8S_WORKSPACE_STORAGE_CLASS: shared,
    K8S_WORKSPACE_ACCESS_MODE: "ReadWriteMany",
    K8S_HOSTPATH_FALLBACK_ENABLED: "false",
    K8S_PVC_BIND_TIMEOUT: "2m",
    CLAWMANAGER_STORAGE_PROFILE: "cluster",
    RUNTIME_NAMESPACE: scope.namespace,
  };
}

export function appEnv(context: Context): Env {
  const { args, secret } = context;
  return {
    SERVER_ADDRESS: `:${PORTS.api}`,
    OPENCLAW_GATEWAY_TOKEN: secret("openclaw-gateway-token"),
    CLAWMANAGER_WORKSPACE_ARCHIVE_MAX_MIB: "500",
    CLAWMANAGER_DESKTOP_DIRECT_PROXY: "true",
    CLAWMANAGER_TEAM_MANAGER_BASE_URL: gatewayUrl(context),
    RUNTIME_WORKSPACE_PVC_CLAIM: WORKSPACES.claim,
    RUNTIME_MAX_GATEWAYS_PER_POD: String(args.instancesPerRuntime),
    RUNTIME_SCHEDULER_ENABLED: "true",
    RUNTIME_HEARTBEAT_TIMEOUT: "10s",
    ...hermesWebEnv(context),
    ...serverEnv(context),
    ...sharedEnv(context),
  };
}
