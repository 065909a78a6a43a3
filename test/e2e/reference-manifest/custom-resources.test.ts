import type { V1CustomResourceDefinitionSpec } from "@kubernetes/client-node";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { expect } from "chai";
import { isRecord } from "../../../config/values";
import type { PickedVolume } from "../../../operations/restore/pick";
import { describeLonghornVolume } from "../../../operations/restore/volume";
import { BACKUPS, declaredBy } from "../../support/stack";
import { declaredObjects, find, referenceObjects, type KubeObject } from "./objects";

const DEFINITIONS = {
  HelmChart: "helm.cattle.io_helmcharts.yaml",
  ClusterIssuer: "cert-manager.io_clusterissuers.yaml",
  Certificate: "cert-manager.io_certificates.yaml",
};

/** The API server would drop an unknown field without a word. */
function refusingUnknownFields(schema: unknown): unknown {
  if (!isRecord(schema)) return schema;
  const { properties, items } = schema;
  if (items) return { ...schema, items: refusingUnknownFields(items) };
  if (!isRecord(properties)) return schema;
  const fields = Object.entries(properties).map(([name, field]) => [name, refusingUnknownFields(field)] as const);
  const additionalProperties = schema["x-kubernetes-preserve-unknown-fields"] === true;
  return { ...schema, properties: Object.fromEntries(fields), additionalProperties };
}

function problemsOf(object: KubeObject, definition: KubeObject | undefined): string[] {
  const { group, scope, versions } = definition?.spec as V1CustomResourceDefinitionSpec;
  const version = versions.find(({ name, served }) => served && object.apiVersion === `${group}/${name}`);
  if (!version) return [`${object.apiVersion} is not served`];
  if ((scope === "Namespaced") !== "namespace" in object.metadata) return [`its scope is ${scope}`];
  const ajv = addFormats(new Ajv({ strict: false, allErrors: true }));
  const validate = ajv.compile(refusingUnknownFields(version.schema?.openAPIV3Schema) as object);
  return validate(object) ? [] : (validate.errors ?? []).map((error) => `${error.instancePath} ${error.message ?? ""}`);
}

const STACKS = {
  "a domain": { domain: "claw.example.com" },
  "a domain, an e-mail address, staging and Ingress objects": {
    ingress: { namespaces: ["help"] },
    domain: "claw.example.com",
    tls: { email: "ops@example.com", staging: true },
  },
};

for (const [stack, settings] of Object.entries(STACKS)) {
  describe(`the custom resources of a stack with ${stack}`, () => {
    let objects: KubeObject[];
    before(async () => {
      objects = declaredObjects(await declaredBy(settings));
    });

    for (const [kind, file] of Object.entries(DEFINITIONS)) {
      it(`fit the real definition of ${kind}, which refuses a misspelt field`, () => {
        const ours = objects.filter((object) => object.kind === kind);
        const [definition] = referenceObjects("addons", file);
        expect(ours).not.to.have.length(0);
        for (const object of ours) {
          expect(problemsOf(object, definition)).to.deep.equal([]);
          const misspelt = { ...object, spec: { ...(object.spec as object), secretname: "tls" } };
          expect(problemsOf(misspelt, definition)).to.deep.equal(["/spec must NOT have additional properties"]);
        }
      });
    }
  });
}

for (const version of ["v1.12.0", "v1.12.1"]) {
  describe(`Longhorn's objects, under the real definitions of ${version}`, () => {
    it("are valid to the last field: the recurring jobs, and a volume that is restored", async () => {
      const definitions = referenceObjects(`longhorn-${version}.yaml`);
      const picked = {
        volume: { name: "pvc-1", bytes: 2 ** 30 },
        backup: { id: "backup-1", shared: true },
      } as PickedVolume;
      const classes = { singleWriter: "longhorn", shared: "longhorn-rwx" };
      const settings = { targetUrl: "s3://claw@fsn1/prod/", replicas: 3, encrypted: true, classes, seconds: 1 };
      const declared = declaredObjects(await declaredBy({ backups: BACKUPS }));
      const ours = [...declared, describeLonghornVolume(picked, settings)].filter(({ apiVersion }) =>
        apiVersion.startsWith("longhorn.io/"),
      );
      expect(ours).to.have.length(4);
      for (const object of ours) {
        const definition = find(definitions, `CustomResourceDefinition/${object.kind.toLowerCase()}s.longhorn.io`);
        expect(problemsOf(object, definition)).to.deep.equal([]);
        expect(problemsOf({ ...object, spec: { retention: 1 } }, definition)).to.not.deep.equal([]);
      }
    });
  });
}
