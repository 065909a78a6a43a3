import { expect } from "chai";
import { parse } from "yaml";
import type { Declared } from "../../../cli/render/declare";
import { NO_WAIT } from "../../../components/kubernetes/workload";
import { LONGHORN_RELEASES } from "../../../config/schema/release";
import { allows } from "../../components/network/evaluator";
import { partiesOf, policiesOf } from "../../components/network/parties";
import { declaredBy, planOf } from "../../support/stack";
import { referencePath } from "../reference";
import { declaredObjects, find, idOf, referenceObjects, type KubeObject } from "./objects";

const nodePools = {
  workers: { count: 2, serverType: "cpx42", locations: ["fsn1"], storage: false },
  disks: { count: 2, serverType: "cpx42", locations: ["fsn1"], storage: true, taints: ["disks=only:NoSchedule"] },
};
const WORKLOADS = ["DaemonSet/longhorn-manager", "Deployment/longhorn-driver-deployer", "Deployment/longhorn-ui"];
const [SETTINGS, CLASS] = ["ConfigMap/longhorn-default-setting", "ConfigMap/longhorn-storageclass"];
const TARGET = "ConfigMap/longhorn-default-resource";

/** The one YAML file in a ConfigMap. */
const fileIn = (objects: KubeObject[], id: string) =>
  parse(Object.values(find(objects, id).data as Record<string, string>).join(""), { version: "1.1" }) as {
    parameters?: object;
  };

/** Pulumi sends no nulls. */
const withoutNulls = (object: KubeObject) =>
  JSON.parse(JSON.stringify(object, (_, value: unknown) => value ?? undefined)) as KubeObject;

for (const version of Object.keys(LONGHORN_RELEASES)) {
  describe(`Longhorn ${version}'s real manifest`, () => {
    const settings = { nodePools, storage: { replicas: 2 }, release: { longhorn: version } };
    let declared: Declared[];
    let theirs: KubeObject[];
    let ours: KubeObject[];

    before(async () => {
      const file = `longhorn-${version}.yaml`;
      theirs = referenceObjects(file).map(withoutNulls);
      declared = await declaredBy(settings, { manifest: referencePath(file) });
      const fromManifest = declared.filter(({ options }) => options.parent?.includes(":ConfigFile::"));
      ours = declaredObjects(fromManifest).map(withoutNulls);
    });

    it("has every object declared, and its Namespace only once, by us", () => {
      expect(["Namespace/longhorn-system", ...ours.map(idOf)]).to.have.members(theirs.map(idOf));
      expect(declaredObjects(declared).filter((one) => idOf(one) === "Namespace/longhorn-system")).to.have.length(1);
    });

    it("is otherwise changed only in its settings and workloads", () => {
      for (const object of ours.filter((one) => ![SETTINGS, CLASS, TARGET, ...WORKLOADS].includes(idOf(one)))) {
        const { metadata, ...rest } = find(theirs, idOf(object));
        const forPulumi = object.kind === "Service" ? { annotations: { ...metadata.annotations, ...NO_WAIT } } : {};
        expect(object, idOf(object)).to.deep.equal({ ...rest, metadata: { ...metadata, ...forPulumi } });
      }
    });

    it("has our tolerations in each workload, and no other change there", () => {
      for (const id of WORKLOADS) {
        const expected = structuredClone(find(theirs, id));
        const { template } = expected.spec as { template: { spec: { tolerations?: object[] } } };
        template.spec.tolerations = [{ key: "disks", operator: "Equal", value: "only", effect: "NoSchedule" }];
        expect(find(ours, id), id).to.deep.equal(expected);
      }
    });

    it("has the images of its manager's pod pulled ahead", () => {
      const { inputs } = declared.find(({ name }) => name === "longhorn-prefetch") ?? {};
      const images = ["manager", "share-manager"].map((name) => `docker.io/longhornio/longhorn-${name}:${version}`);
      expect(inputs?.images).to.deep.equal(images);
    });

    it("has our settings beside its own", () => {
      expect(fileIn(ours, SETTINGS)).to.include({
        ...fileIn(theirs, SETTINGS),
        "default-replica-count": "2",
        "taint-toleration": "disks=only:NoSchedule",
        "create-default-disk-labeled-nodes": "true",
        "node-down-pod-deletion-policy": "delete-both-statefulset-and-deployment-pod",
      });
      expect(fileIn(ours, TARGET)).to.deep.equal({ "backup-target": "", "backup-target-credential-secret": "" });
      const upstream = fileIn(theirs, CLASS);
      const parameters = { ...upstream.parameters, numberOfReplicas: "2" };
      expect(fileIn(ours, CLASS)).to.deep.equal({ ...upstream, parameters });
    });

    it("has no policy that opens its API, UI or volumes to agents, or closes them to nodes", () => {
      const parties = partiesOf(declared, planOf(settings).fleet.network);
      const targets = { "Longhorn API": 9500, "Longhorn UI": 8000, "Longhorn NFS": 2049 };
      for (const [name, number] of Object.entries(targets)) {
        const target = parties[name];
        const reaching = Object.entries(parties).filter(
          ([, party]) => target && allows(policiesOf(declared), party, target, { protocol: "TCP", number }),
        );
        const nodes = ["node", "node by its tunnel", "node by its bridge"];
        expect(reaching.map(([party]) => party)).to.have.members([...Object.keys(targets), ...nodes]);
      }
    });
  });
}
