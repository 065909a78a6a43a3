/** Planned work, at its slowest. None of it may raise an alert. */
import type { Scenario } from "./cases";
import {
  crashing,
  deployment,
  during,
  MINUTE,
  newPod,
  node,
  NODES,
  requests,
  robustness,
  SERIES,
  unschedulable,
  type Span,
  type World,
} from "./series";

const merged = (worlds: World[]): World => Object.fromEntries(worlds.flatMap((world) => Object.entries(world)));
const after = (starts: number[], from: number, until: number): Span[] =>
  starts.map((start) => [start + from, start + until]);

/** MySQL's pod takes two minutes to stop, and its successor `minutes` in all to be ready. The site fails meanwhile. */
function mysqlMoves(starts: number[], minutes: number): World {
  const outages = after(starts, 0, minutes);
  return merged([
    deployment("mysql", outages),
    requests(502, outages),
    ...starts.map((start, i) => ({
      [`kube_pod_deletion_timestamp{namespace="clawmanager-system", pod="mysql-5d9c-old${i}"}`]: during(
        [[start, start + 2]],
        (start + 2) * MINUTE,
      ),
      ...newPod(`mysql-5d9c-new${i}`, [start + 2, starts[i + 1] ?? Infinity]),
    })),
  ]);
}

/** Each node in turn drains for kured's full 20 minutes, is away for 6, and rebuilds its replicas for 15. */
function reboots(): Scenario {
  const starts = NODES.map((_, i) => 5 + i * 42);
  const world = merged([
    ...NODES.map((name, i) => {
      const own = starts.slice(i, i + 1);
      return {
        ...node(name, { cordoned: after(own, 0, 27), down: after(own, 20, 26) }),
        ...crashing("longhorn-system", `longhorn-csi-plugin-${name}`, after(own, 26, 32)),
      };
    }),
    mysqlMoves(starts, 8),
    robustness("degraded", after(starts, 2, 41)),
    unschedulable("clawmanager-user-7", "desktop", after(starts, 1, 28)),
  ]);
  return { name: "the weekly reboots", world, minutes: 230 };
}

/** All new nodes join. Then each old one takes the default of `timeouts.drainSeconds` twice, and is deleted. */
function roll(): Scenario {
  const starts = NODES.map((_, i) => 10 + i * 62);
  const world = merged([
    ...NODES.map((name) => node(`${name}-new`, { exists: [[3, Infinity]], down: [[3, 8]] })),
    ...NODES.map((name, i) => {
      const own = starts.slice(i, i + 1);
      return node(name, { exists: after(own, -Infinity, 62), cordoned: after(own, 0, 62), down: after(own, 60, 62) });
    }),
    mysqlMoves(
      starts.map((start) => start + 30),
      8,
    ),
    robustness("degraded", after(starts, 0, 30)),
    { [SERIES.edgeUp]: during(after(starts, 30, 32), 0, 1) },
  ]);
  return { name: "a roll of every node", world, minutes: 330 };
}

/** k3s restarts on each node, Longhorn's managers are replaced, and MySQL's new image takes ten minutes to pull. */
function upgrade(): Scenario {
  const world = merged([
    ...NODES.map((name, i) => node(name, { down: [[2 + i * 4, 5 + i * 4]] })),
    { [SERIES.lastBackup]: (minute) => (minute >= 25 && minute < 32 ? undefined : 20) },
    robustness("degraded", [[32, 50]]),
    mysqlMoves([40], 14),
    crashing("clawmanager-system", "clawmanager-app-7f6b-abcde", [[42, 55]]),
  ]);
  return { name: "an upgrade of k3s, Longhorn, MySQL and the app", world, minutes: 80 };
}

export const EVENTS = [reboots(), roll(), upgrade()];
