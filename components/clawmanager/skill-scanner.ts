import { PODS, PORTS } from "../../plan/names/clawmanager";
import { deployment, probes, service } from "../kubernetes/workload";
import type { Context } from "./context";
import type { Backend } from "./mysql";

export function createSkillScanner({ scope, args, policies }: Context): Backend {
  const name = PODS.skillScanner;
  const port = PORTS.skillScanner;
  const workload = deployment(scope, {
    name,
    size: args.workloads.skillScanner,
    scaling: "spread",
    // We set no variables, since the app writes the scanner's six model settings there whenever an admin saves them.
    container: {
      name,
      image: args.images.skillScanner,
      command: ["/opt/skill-scanner-venv/bin/skill-scanner-api", "--host", "0.0.0.0", "--port", String(port)],
      ports: [{ name: "http", containerPort: port }],
      // A long scan may hold up /health, and must not get the pod killed.
      ...probes({ httpGet: { path: "/health", port: "http" } }, { tcpSocket: { port: "http" } }),
    },
    dependsOn: policies,
  });
  return {
    ready: service(scope, name, workload, { ports: [{ name: "http", port, targetPort: "http" }] }),
    env: {
      SKILL_SCANNER_ENABLED: "true",
      SKILL_SCANNER_BASE_URL: `http://${scope.host(name)}:${port}`,
      SKILL_SCANNER_TIMEOUT_SECONDS: "120",
      SKILL_SCANNER_NAMESPACE: scope.namespace,
      SKILL_SCANNER_DEPLOYMENT: name,
    },
  };
}
