import type { V1CustomResourceDefinitionSpec } from "@kubernetes/client-node";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { expect } from "chai";
import { isRecord } from "../../../config/values";
import { declaredBy } from "../../support/stack";
import { declaredObjects, referenceObjects, type KubeObject } from "./objects";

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

function problemsOf(object: KubeObject, file: string): string[] {
  const [definition] = referenceObjects("addons", file);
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
  "a domain, an e-mail address and staging": {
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
        expect(ours).not.to.have.length(0);
        for (const object of ours) {
          expect(problemsOf(object, file)).to.deep.equal([]);
          const misspelt = { ...object, spec: { ...(object.spec as object), secretname: "tls" } };
          expect(problemsOf(misspelt, file)).to.deep.equal(["/spec must NOT have additional properties"]);
        }
      });
    }
  });
}
