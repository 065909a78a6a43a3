/** The real Prometheus, Alertmanager and kube-state-metrics on a real node, and a receiver outside the cluster. */
import { setTimeout as sleep } from "node:timers/promises";
import type { V1Pod } from "@kubernetes/client-node";
import { expect } from "chai";
import { MONITORING_NAMESPACE, PROGRAMS } from "../../../components/add-ons/monitoring/plan/names";
import { DEFAULT_IMAGES } from "../../../config/schema/release";
import { ADDRESSES } from "../../../sandbox/containers/network/addresses";
import type { RealNode } from "../../../sandbox/containers/node";
import { Receiver } from "../services/support/receiver";
import { APP, changedKeys, type Stack } from "../stack/harness";

const PORT = 8099;
const PATHS = {
  webhook: "/alerts/hunter",
  slack: "/slack/hunter",
  heartbeat: "/beat/hunter",
  remoteWrite: "/write/hunter",
};
const urlOf = (path: string) => `http://${ADDRESSES.internet}:${PORT}${path}`;

/** The stack's `monitoring`. Each secret in it holds the word hunter. */
export const MONITORING = {
  webhook: urlOf(PATHS.webhook),
  slack: urlOf(PATHS.slack),
  heartbeat: urlOf(PATHS.heartbeat),
  remoteWrite: { url: urlOf(PATHS.remoteWrite), username: "claw", password: "hunter2" },
};

/** Polls for up to ten minutes, since alerts wait on purpose. */
async function inTime(check: () => unknown): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    try {
      await check();
      return;
    } catch (error) {
      if (attempt === 200) throw error;
      await sleep(3000);
    }
  }
}

/** The sandbox's k3s keeps no such objects. These have the fields that k3s sets in pkg/etcd/snapshot/types.go. */
const GROUP = "k3s.cattle.io";
const SNAPSHOT_KIND = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `etcdsnapshotfiles.${GROUP}` },
  spec: {
    group: GROUP,
    scope: "Cluster",
    names: { kind: "ETCDSnapshotFile", plural: "etcdsnapshotfiles" },
    versions: [
      {
        ...{ name: "v1", served: true, storage: true },
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};
const SNAPSHOT = {
  apiVersion: `${GROUP}/v1`,
  kind: "ETCDSnapshotFile",
  metadata: { name: "s3-etcd-snapshot-1", labels: { [`etcd.${GROUP}/snapshot-storage-node`]: "s3" } },
  status: { creationTime: new Date().toISOString().replace(/\.\d+/, ""), readyToUse: true },
};

/** Cases for a stack that has `MONITORING`. They are apart so that an alert's wait can pass while other cases run. */
export function monitoringCases(stack: () => Stack, node: () => RealNode) {
  const receiver = new Receiver();
  const beats = () => receiver.at(PATHS.heartbeat).length;
  const aboutMysql = () =>
    receiver
      .alertsAt(PATHS.webhook)
      .filter(({ labels }) => labels.alertname === "WorkloadDown" && labels.deployment === "mysql");

  const slackMessages = () =>
    receiver
      .at(PATHS.slack)
      .flatMap(({ body }) => (JSON.parse(body) as { attachments: { title: string; text: string }[] }).attachments)
      .map(({ title, text }) => `${title}\n${text}`);

  async function ask<T>(path: string): Promise<T> {
    const url = `http://127.0.0.1:${PROGRAMS.prometheus.port}/api/v1/${path}`;
    const text = await stack().kubectl(
      "exec",
      "-n",
      MONITORING_NAMESPACE,
      "deploy/prometheus",
      "--",
      "wget",
      "-qO-",
      url,
    );
    return (JSON.parse(text) as { data: T }).data;
  }

  async function query(expr: string): Promise<{ metric: Record<string, string>; value: [number, string] }[]> {
    return (await ask<{ result: [] }>(`query?query=${encodeURIComponent(expr)}`)).result;
  }

  /** Changes for a workload exactly when one of its pods is replaced or restarts. */
  async function lives(): Promise<Record<string, string>> {
    const all = await stack().list<V1Pod>("pods");
    const lasting = all.filter(
      ({ metadata, spec }) => spec?.restartPolicy === "Always" && !metadata?.deletionTimestamp,
    );
    const lifeOf = ({ metadata, status }: V1Pod) =>
      [metadata?.uid, ...(status?.containerStatuses ?? []).map(({ restartCount }) => restartCount)].join();
    const nameOf = ({ metadata }: V1Pod) => metadata?.labels?.app ?? metadata?.name ?? "";
    const names = lasting.map(nameOf);
    return Object.fromEntries(
      names.map((name) => [
        name,
        lasting
          .filter((pod) => nameOf(pod) === name)
          .map(lifeOf)
          .join(),
      ]),
    );
  }

  const whileAllIsWell = () =>
    describe("monitoring", () => {
      before(async () => {
        const { network } = node().settings.outside;
        await network.listen(ADDRESSES.internet, PORT, (socket) => receiver.server.emit("connection", socket));
        await stack().kubectl("apply", "-f", stack().file("kind.json", SNAPSHOT_KIND));
        await inTime(() => stack().kubectl("apply", "-f", stack().file("snapshot.json", SNAPSHOT)));
      });

      it("reads the kubelet, the edge and the cluster's objects, and evaluates every rule", async () => {
        await inTime(async () => {
          // Longhorn's pods are simulated, and serve no metrics.
          const jobs = (await query("up == 1")).map(({ metric }) => metric.job);
          expect(jobs).to.have.members(["nodes", "usage", "edge", "kube-state-metrics", "alertmanager"]);
          expect(await query('up{job="longhorn", node!=""}')).to.have.length(1);
          expect(await query('up{job="nodes", pool="control", node!=""}')).to.have.length(1);
          const [snapshot] = await query('k3s_etcd_snapshot_created{storage="s3", ready="true"}');
          expect(Number(snapshot?.value[1]) * 1000).to.equal(Date.parse(SNAPSHOT.status.creationTime));
        });
        const { groups } = await ask<{ groups: { rules: { name: string; health: string }[] }[] }>("rules");
        expect(groups.flatMap(({ rules }) => rules.filter(({ health }) => health === "err"))).to.deep.equal([]);
        expect(await ask<string[]>("label/__name__/values")).to.include.members([
          ...["kube_cronjob_created", "kube_cronjob_status_active", "kube_persistentvolumeclaim_created"],
          ...["kube_node_spec_unschedulable", "kube_node_status_condition", "kube_pod_created"],
          ...["traefik_tls_certs_not_after", "alertmanager_notifications_failed_total"],
        ]);
      });

      it("sends the heartbeat, and copies its metrics out", () =>
        inTime(() => {
          expect(beats()).to.be.above(0);
          expect(receiver.at(PATHS.remoteWrite)[0]?.authorization).to.equal(`Basic ${btoa("claw:hunter2")}`);
        }));

      it("is closed to an agent's pod, and to a pod that no policy binds", async () => {
        const pods = await stack().pods(MONITORING_NAMESPACE);
        const closed = pods.map(
          ({ spec, status }) => `${status?.podIP}:${spec?.containers[0]?.ports?.[0]?.containerPort}`,
        );
        expect(closed.filter((target) => /^[\d.]+:\d+$/.test(target))).to.have.length(3);
        const open = `${ADDRESSES.internet}:${PORT}`;
        await stack().kubectl("run", "stranger", `--image=${DEFAULT_IMAGES.openclaw}`);
        await stack().kubectl("wait", "pod/stranger", "--for=condition=Ready", "--timeout=5m");
        for (const from of [["-n", APP, "deploy/openclaw-runtime"], ["stranger"]]) {
          const reached = await stack().kubectl("exec", ...from, "--", "ports", "dial", open, ...closed);
          expect(reached.trim(), from.join(" ")).to.equal(open);
        }
        await stack().kubectl("delete", "pod/stranger", "--wait=false");
      });

      it("goes off and on, and restarts nothing else but the edge", async () => {
        for (const monitoring of [undefined, MONITORING]) {
          const before = await lives();
          await stack().up({ monitoring });
          const ours = Object.values(PROGRAMS).map(({ name }) => name);
          expect(changedKeys(before, await lives())).to.have.members(["traefik", ...ours]);
        }
      });

      it("shows its receivers in no output, state or ConfigMap", async () => {
        const state = await stack().pulumi(["stack", "export"]);
        expect(state).to.include("monitoring-alertmanager");
        const readable = await stack().kubectl("get", "configmaps,deployments", "-A", "-o", "json");
        const found = Object.entries({ state, readable, log: stack().log }).filter(([, text]) =>
          text.includes("hunter"),
        );
        expect(found.map(([name]) => name)).to.deep.equal([]);
      });
    });

  const whileMysqlIsDown = (startMysql: () => Promise<unknown>) =>
    describe("monitoring", () => {
      it("tells the webhook and Slack, with the recipe, and then that it is over", async () => {
        await inTime(() => expect(aboutMysql().map(({ status }) => status)).to.include("firing"));
        expect(aboutMysql().at(-1)).to.deep.nested.include({
          status: "firing",
          "labels.stack": "clawfleet-dev",
          annotations: {
            summary: "clawmanager-system/mysql has no pod that is ready.",
            runbook_url: "docs/alerts.md#workloaddown",
          },
        });
        await inTime(() =>
          expect(slackMessages().join("\n\n"))
            .to.include("[FIRING] clawfleet-dev: WorkloadDown\n")
            .and.include("clawmanager-system/mysql has no pod that is ready.\n")
            .and.include("What to do: docs/alerts.md#workloaddown"),
        );
        await startMysql();
        await inTime(() => expect(aboutMysql().at(-1)?.status).to.equal("resolved"));
      });
    });

  const atTheEnd = () =>
    describe("the heartbeat", () => {
      it("stops when the cluster does", async () => {
        const earlier = beats();
        await inTime(() => expect(beats()).to.be.above(earlier));
        await stack().byHand("POST", `/servers/${stack().server("control-1").id}/actions/poweroff`);
        // One is due every minute.
        const last = beats();
        await sleep(75_000);
        expect(beats()).to.equal(last);
      });
    });

  return { whileAllIsWell, whileMysqlIsDown, atTheEnd };
}
