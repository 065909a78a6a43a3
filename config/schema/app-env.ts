/** Further variables for ClawManager's server. */
import { z } from "zod";
import { dictionary, matching } from "../values";

const from = (key: string): string => `clawfleet sets it from ${key}; set that instead`;
const fixed = (purpose: string): string => `clawfleet sets it ${purpose}; remove it`;

/** The variables that are not the user's to set, as patterns, each with the reason. */
const TAKEN: Record<string, string> = {
  JWT_SECRET: from("secrets.jwt-secret"),
  OPENCLAW_GATEWAY_TOKEN: from("secrets.openclaw-gateway-token"),
  RUNTIME_AGENT_CONTROL_TOKEN: from("secrets.runtime-agent-control-token"),
  RUNTIME_AGENT_REPORT_TOKEN: from("secrets.runtime-agent-report-token"),
  "AUTH_CONFIG_(ENCRYPTION_KEY|PASSPHRASE)": from("secrets.auth-config-key"),
  RUNTIME_MAX_GATEWAYS_PER_POD: from("app.instancesPerRuntime"),
  CLAWMANAGER_INSTANCE_NETWORK_LOCK: "clawfleet does this with its own policy; set app.instanceNetworkLock instead",
  SSL_CERT_DIR: from("app.caCertificates"),
  LDAP_TLS_CA_FILE: "the app's pods have no file of yours; set app.caCertificates instead",
  "OBJECT_STORAGE_\\w+": from("objectStorage"),
  "DB_(HOST|PORT|USER|PASSWORD|NAME)": fixed("to reach the stack's own MySQL"),
  "(PLATFORM|(CLAWMANAGER_)?TEAM)_REDIS_(URL|PASSWORD)": fixed("to reach the stack's own Redis"),
  "SKILL_SCANNER_(ENABLED|BASE_URL|TIMEOUT_SECONDS|NAMESPACE|DEPLOYMENT)": fixed("to reach the stack's own scanner"),
  "K8S_\\w+|CLAWMANAGER_STORAGE_PROFILE|POD_NAME(SPACE)?": fixed(
    "to fit the cluster, its storage and the app's rights",
  ),
  "RUNTIME_(NAMESPACE|WORKSPACE_\\w+|GATEWAY_PORT_(START|END)|SCHEDULER_ENABLED|HEARTBEAT_TIMEOUT)":
    fixed("to agree with the runtimes"),
  "CLAWMANAGER_(TEAM_MANAGER_BASE_URL|CONTROL_UI_ORIGIN|HERMES_DESKTOP_WEB_ENABLED)":
    fixed("to agree with the runtimes"),
  "SERVER_(ADDRESS|MODE)|GIN_MODE|CLAWMANAGER_(WORKSPACE_ARCHIVE_MAX_MIB|DESKTOP_DIRECT_PROXY)": fixed(
    "to fit the edge and the network policies",
  ),
  CLAWMANAGER_LEADER_ELECTION: "only one pod may lead, and without the election all would; remove it",
};

function checkName(name: string): string | undefined {
  if (!/^[A-Za-z_]\w*$/.test(name)) return "but a variable's name has only letters, digits and _, such as LDAP_HOST";
  const [, reason] = Object.entries(TAKEN).find(([names]) => new RegExp(`^(${names})$`).test(name)) ?? [];
  return reason && `but ${reason}`;
}

const text = z.preprocess((value) => value ?? "", matching(/^/, "but must be text, a number, true or false"));

export const appEnv = dictionary("{ LDAP_HOST: ldap.example.com }", checkName, text);
