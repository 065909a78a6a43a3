import { asUser, UNPRIVILEGED } from "../kubernetes/security";
import { deployment, probes, service } from "../kubernetes/workload";
import { claim, script, type Context } from "./context";
import type { Backend } from "./mysql";
import { PODS, PORTS } from "./names";

/** The image's `redis` user. */
const REDIS_UID = 999;

/** Two instances, because ClawManager hands the teams' URL, password included, to every team's agents. */
const INSTANCES = {
  redis: {
    password: "platform-redis-password",
    passwordVariable: "PLATFORM_REDIS_PASSWORD",
    urlVariables: ["PLATFORM_REDIS_URL"],
  },
  teamRedis: {
    password: "team-redis-password",
    passwordVariable: "TEAM_REDIS_PASSWORD",
    urlVariables: ["TEAM_REDIS_URL", "CLAWMANAGER_TEAM_REDIS_URL"],
  },
} as const;

export function createRedis(context: Context, instance: keyof typeof INSTANCES): Backend {
  const { scope, args, secret, fences } = context;
  const { password, passwordVariable, urlVariables } = INSTANCES[instance];
  const name = PODS[instance];
  const data = claim(context, instance);
  // While Redis loads its data it answers, but not with PONG.
  const ping = `[ "$(REDISCLI_AUTH="$REDIS_PASSWORD" redis-cli ping)" = PONG ]`;
  const workload = deployment(scope, {
    name,
    size: args.workloads[instance],
    scaling: "single",
    container: {
      name: "redis",
      image: args.images.redis,
      command: script("redis-start"),
      workingDir: "/data",
      env: { REDIS_PASSWORD: secret(password) },
      ports: [{ name: "redis", containerPort: PORTS.redis }],
      volumeMounts: [{ name: data.volume.name, mountPath: "/data" }],
      securityContext: UNPRIVILEGED,
      ...probes({ exec: { command: ["sh", "-c", ping] } }, { tcpSocket: { port: "redis" } }),
    },
    spec: { securityContext: asUser(REDIS_UID), volumes: [data.volume] },
    dependsOn: [data.resource, ...fences],
  });
  // The kubelet fills in the password from the variable before it.
  const url = `redis://:$(${passwordVariable})@${scope.host(name)}:${PORTS.redis}/0`;
  return {
    ready: service(scope, name, workload, { ports: [{ name: "redis", port: PORTS.redis, targetPort: "redis" }] }),
    env: {
      [passwordVariable]: secret(password),
      ...Object.fromEntries(urlVariables.map((variable) => [variable, url])),
    },
  };
}
