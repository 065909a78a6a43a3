import { asUser, UNPRIVILEGED } from "../../plan/kubernetes/security";
import { PODS, PORTS } from "../../plan/names/clawmanager";
import { deployment, probes, service } from "../kubernetes/workload";
import { claim, script, type Context } from "./context";
import type { Backend } from "./mysql";

/** The image's `redis` user. */
const REDIS_UID = 999;

/** There are two Redis servers, because ClawManager hands the teams' URL, password included, to every team's agents. */
const INSTANCES = {
  redis: {
    password: "platform-redis-password",
    passwordVariable: "PLATFORM_REDIS_PASSWORD",
    urlVariables: ["PLATFORM_REDIS_URL"],
    // The app adds to this stream at every heartbeat of a runtime, reads only its end, and never trims it.
    env: { REDIS_TRIMMED_STREAM: "clawmanager:runtime-events" },
  },
  teamRedis: {
    password: "team-redis-password",
    passwordVariable: "TEAM_REDIS_PASSWORD",
    urlVariables: ["TEAM_REDIS_URL", "CLAWMANAGER_TEAM_REDIS_URL"],
    env: {},
  },
} as const;

type Instance = keyof typeof INSTANCES;

/** The memory that Redis takes with no data. */
const OWN_MIB = 16;

/**
 * Makes Redis refuse writes well before it would be killed or its volume fill up. A rewrite of the append-only file may
 * need the data twice in memory, and on disk the old file at twice the data's size, the new one and what comes meanwhile.
 */
function bounds(limitMib: number, volumeGib: number): string[] {
  const eighth = (limitMib - OWN_MIB) / 8;
  const mib = (amount: number) => `${Math.max(2, Math.floor(amount))}mb`;
  return Object.entries({
    maxmemory: mib(Math.min(3 * eighth, (volumeGib * 1024) / 5)),
    // This bounds the clients' buffers, and with them the one value that can take Redis over its memory limit.
    "maxmemory-clients": mib(eighth),
    "proto-max-bulk-len": mib(Math.min(eighth, 512)),
  }).flatMap(([name, value]) => [`--${name}`, value]);
}

export function createRedis(context: Context, instance: Instance): Backend {
  const { scope, args, secret, policies } = context;
  const { password, passwordVariable, urlVariables, env } = INSTANCES[instance];
  const port = PORTS.redis;
  const name = PODS[instance];
  const data = claim(context, instance);
  // While Redis loads its data it answers, but not with PONG.
  const ping = `[ "$(REDISCLI_AUTH="$REDIS_PASSWORD" redis-cli -p "$REDIS_PORT" ping)" = PONG ]`;
  const workload = deployment(scope, {
    name,
    size: args.workloads[instance],
    scaling: "single",
    container: {
      name: "redis",
      image: args.images.redis,
      command: script("redis-start"),
      args: bounds(args.workloads[instance].memoryLimitMib, args.volumesGib[instance]),
      workingDir: "/data",
      env: { REDIS_PASSWORD: secret(password), REDIS_PORT: String(port), ...env },
      ports: [{ name: "redis", containerPort: port }],
      volumeMounts: [{ name: data.volume.name, mountPath: "/data" }],
      securityContext: UNPRIVILEGED,
      ...probes({ exec: { command: ["sh", "-c", ping] } }, { tcpSocket: { port: "redis" } }),
    },
    spec: { securityContext: asUser(REDIS_UID), volumes: [data.volume] },
    dependsOn: [data.resource, ...policies],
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
