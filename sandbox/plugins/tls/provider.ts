import { z } from "zod";
import { sdkVersion } from "../../tools/versions";
import { localProvider, localResource } from "../protocol/local-resource";
import { dueForRenewal, identitySchema, makeRequest, signRequest, termsSchema } from "./certificates";
import { privateKey } from "./private-key";

const certificate = {
  defaults: () => ({ earlyRenewalHours: 0, isCaCertificate: false }),
  generated: ["certPem", "validityStartTime", "validityEndTime"],
  inPlace: ["earlyRenewalHours"],
  dueForRenewal,
};

export const tlsProvider = localProvider(sdkVersion("tls"), {
  "tls:index/privateKey:PrivateKey": privateKey,

  "tls:index/certRequest:CertRequest": localResource({
    schema: identitySchema,
    generated: ["certRequestPem"],
    generate: makeRequest,
  }),

  "tls:index/selfSignedCert:SelfSignedCert": localResource({
    ...certificate,
    schema: termsSchema.extend(identitySchema.shape),
    generate: async (inputs) => signRequest(inputs, (await makeRequest(inputs)).certRequestPem, inputs.privateKeyPem),
  }),

  "tls:index/locallySignedCert:LocallySignedCert": localResource({
    ...certificate,
    schema: termsSchema.extend({ certRequestPem: z.string(), caCertPem: z.string(), caPrivateKeyPem: z.string() }),
    generate: (inputs) => signRequest(inputs, inputs.certRequestPem, inputs.caPrivateKeyPem, inputs.caCertPem),
  }),
});
