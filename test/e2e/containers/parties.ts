/** Puts every party of the traffic matrix on or beside a real node, listening on every port of the matrix. */
import path from "node:path";
import type { V1ConfigMap, V1Pod } from "@kubernetes/client-node";
import { expect } from "chai";
import { DEFAULT_IMAGES } from "../../../config/schema/release";
import { Network } from "../../../sandbox/containers/network";
import { ADDRESSES } from "../../../sandbox/containers/network/addresses";
import type { RealNode } from "../../../sandbox/containers/node";
import { isSimulated } from "../../../sandbox/containers/node/simulated-pods";
import { capture, spawnOwned } from "../../../sandbox/system/process";
import type { Endpoint } from "../../components/network/evaluator";
import { PORTS } from "../../components/network/matrix";
import { eventually, type Stack } from "../stack/harness";

export interface Party extends Endpoint {
  name: string;
  /** A simulated pod has a real address under the real policies, but only TCP listeners. */
  simulated: boolean;
  /** Returns those of the targets, such as `10.42.0.7:53/udp`, that answer it. */
  reaches(targets: string[]): Promise<string[]>;
}

const MARK = "matrix-party";
const ALL_PORTS = [...PORTS.keys()];

/** The matrix has the real metadata address as data. It must never be dialled. */
const STAND_INS: Record<string, string> = { "metadata service": ADDRESSES.metadata, internet: "203.0.113.10" };

const linesOf = (text: string) => text.split("\n").filter(Boolean);

/** A pod with the party's labels. It is never ready, and has an owner, so that no Service or controller takes it. */
function twin(name: string, { namespace, labels }: NonNullable<Endpoint["pod"]>, owner?: V1ConfigMap) {
  const ports = [...PORTS.values()].flatMap(({ protocol, number }) =>
    protocol === "TCP" ? { containerPort: number } : [],
  );
  const container = {
    name: "ports",
    image: DEFAULT_IMAGES.openclaw,
    command: ["ports", "listen", ...ALL_PORTS],
    ports,
  };
  const ownerReferences = [
    { apiVersion: "v1", kind: "ConfigMap", name: MARK, uid: owner?.metadata?.uid, controller: true },
  ];
  const restricted = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace, labels: { ...labels, [MARK]: "true" }, ownerReferences },
    spec: {
      readinessGates: [{ conditionType: "clawfleet/never" }],
      securityContext: { runAsNonRoot: true, runAsUser: 65534, seccompProfile: { type: "RuntimeDefault" } },
      containers: [{ ...container, securityContext: restricted }],
    },
  };
}

export class Parties {
  readonly all: Party[] = [];
  private readonly cleanups: (() => Promise<unknown>)[] = [];

  constructor(
    private readonly stack: Stack,
    private readonly node: RealNode,
  ) {}

  async place(endpoints: Record<string, Endpoint>): Promise<void> {
    const entries = Object.entries(endpoints);
    await this.placeHosts(entries.filter(([, { pod }]) => !pod).map(([name, { ip }]) => [name, STAND_INS[name] ?? ip]));
    await this.placePods(entries.flatMap(([name, { pod }]) => (pod ? [[name, pod] as const] : [])));
  }

  async remove(): Promise<void> {
    for (const cleanup of this.cleanups.splice(0).reverse()) await cleanup();
  }

  private inside(network: Network, ...args: string[]): string[] {
    return [`--net=/proc/${network.pid}/ns/net`, path.join(this.node.settings.tools.programs, "ports"), ...args];
  }

  private dialler(network: Network, from: string): Party["reaches"] {
    const env = { ...process.env, FROM: from };
    return async (targets) =>
      linesOf((await capture("nsenter", this.inside(network, "dial", ...targets), { env })).stdout);
  }

  /** One namespace on a link of its own has the addresses of other nodes, the balancers and the internet. */
  private async placeHosts(hosts: [name: string, ip: string][]): Promise<void> {
    const network = await Network.create();
    this.cleanups.push(() => network.close());
    await this.node.network.ip(`link add ${MARK} type veth peer name eth0 netns ${network.pid}`, `link set ${MARK} up`);
    // The routes go with the link.
    this.cleanups.push(() => this.node.network.ip(`link delete ${MARK}`));
    await this.node.network.ip(...hosts.map(([, ip]) => `route add ${ip} dev ${MARK}`));
    await network.ip(...hosts.map(([, ip]) => `address add ${ip} dev eth0`), "link set eth0 up");
    await network.ip(`route add default via ${this.node.settings.host.address} dev eth0 onlink`);

    const places = hosts.flatMap(([, ip]) => ALL_PORTS.map((port) => `${ip}:${port}`));
    const listener = spawnOwned("nsenter", this.inside(network, "listen", ...places), {}, console.error);
    this.cleanups.push(() => listener.stop());
    this.all.push(...hosts.map(([name, ip]) => ({ name, ip, simulated: false, reaches: this.dialler(network, ip) })));
  }

  private async placePods(parties: (readonly [string, NonNullable<Endpoint["pod"]>])[]): Promise<void> {
    const { stack } = this;
    const apply = (items: object[]) =>
      stack.kubectl("apply", "-f", stack.file("parties.json", { apiVersion: "v1", kind: "List", items }));
    const namespaces = new Map(parties.map(([, { namespace, namespaceLabels }]) => [namespace, namespaceLabels]));
    await apply(
      [...namespaces].flatMap(([namespace, labels]) => [
        ...(labels ? [{ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace, labels } }] : []),
        { apiVersion: "v1", kind: "ConfigMap", metadata: { name: MARK, namespace } },
      ]),
    );
    this.cleanups.push(() => stack.kubectl("delete", "pods", "-A", "-l", MARK));
    const owners = (await stack.list<V1ConfigMap>("configmaps")).filter(({ metadata }) => metadata?.name === MARK);
    const twins = parties.map(([, pod], index) =>
      twin(
        `${MARK}-${index}`,
        pod,
        owners.find(({ metadata }) => metadata?.namespace === pod.namespace),
      ),
    );
    // A new namespace takes a moment to get its service account.
    await eventually(() => apply(twins));
    await stack.kubectl("wait", "pods", "-A", "-l", MARK, "--for=jsonpath={.status.phase}=Running", "--timeout=10m");

    const running = await stack.list<V1Pod>("pods");
    for (const [index, [name, pod]] of parties.entries()) {
      const own = `${MARK}-${index}`;
      const ip = running.find(({ metadata }) => metadata?.name === own)?.status?.podIP ?? "";
      expect(ip, `the address of ${name}`).to.not.equal("");
      const simulated = isSimulated({ metadata: { ...pod, name: own, uid: "", resourceVersion: "" } });
      const exec = async (targets: string[]) =>
        linesOf(await stack.kubectl("exec", "-n", pod.namespace, own, "--", "ports", "dial", ...targets));
      this.all.push({
        name,
        ip,
        pod,
        simulated,
        reaches: simulated ? this.dialler(this.node.podAddresses.network, ip) : exec,
      });
    }
  }
}
