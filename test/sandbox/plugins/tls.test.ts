import { createPrivateKey, X509Certificate } from "node:crypto";
import { expect } from "chai";
import { UNKNOWN } from "../../../sandbox/plugins/protocol/serve";
import { tlsProvider } from "../../../sandbox/plugins/tls/provider";
import { rejection } from "../tools/support";
import { resource } from "./support";

const key = resource(tlsProvider, "tls:index/privateKey:PrivateKey");
const selfSigned = resource(tlsProvider, "tls:index/selfSignedCert:SelfSignedCert");
const request = resource(tlsProvider, "tls:index/certRequest:CertRequest");
const signed = resource(tlsProvider, "tls:index/locallySignedCert:LocallySignedCert");

const P256 = { algorithm: "ECDSA", ecdsaCurve: "P256" };
const KINDS = [
  { inputs: { algorithm: "RSA", rsaBits: 1024 }, pem: "RSA PRIVATE KEY" },
  { inputs: P256, pem: "EC PRIVATE KEY" },
];

const caInputs = (privateKeyPem: unknown) => ({
  privateKeyPem,
  isCaCertificate: true,
  subject: { commonName: "ca" },
  allowedUses: ["cert_signing"],
  validityPeriodHours: 100,
});

async function signLeaf(caCertPem: unknown, caPrivateKeyPem: unknown) {
  const { privateKeyPem } = await key.create(P256);
  const { certRequestPem } = await request.create({
    privateKeyPem,
    subject: { commonName: "system:admin", organization: "system:masters" },
    dnsNames: ["a.test"],
    ipAddresses: ["127.0.0.1"],
  });
  const terms = { allowedUses: ["client_auth", "digital_signature"], validityPeriodHours: 2 };
  return new X509Certificate(
    (await signed.create({ certRequestPem, caCertPem, caPrivateKeyPem, ...terms })).certPem ?? "",
  );
}

describe("the tls stand-in", () => {
  for (const { inputs, pem } of KINDS) {
    it(`makes a key and a chain with ${Object.values(inputs).join(" ")}`, async () => {
      const { privateKeyPem } = await key.create(inputs);
      expect(privateKeyPem).to.match(new RegExp(`^-----BEGIN ${pem}-----\n[^]+-----\n$`));

      const { certPem = "" } = await selfSigned.create(caInputs(privateKeyPem));
      const ca = new X509Certificate(certPem);
      const leaf = await signLeaf(certPem, privateKeyPem);
      expect([ca.ca, ca.verify(ca.publicKey), leaf.checkIssued(ca), leaf.verify(ca.publicKey)]).not.to.include(false);
      expect(leaf.ca).to.equal(false);
      expect(leaf.subject).to.equal("O=system:masters\nCN=system:admin");
      expect(leaf.subjectAltName).to.equal("DNS:a.test, IP Address:127.0.0.1");
      expect(leaf.keyUsage).to.deep.equal(["1.3.6.1.5.5.7.3.2"]);
      expect(Date.parse(leaf.validTo) - Date.parse(leaf.validFrom)).to.equal(2 * 3_600_000);
    });
  }

  it("writes an Ed25519 key's public half for OpenSSH", async () => {
    const { privateKeyPem = "", publicKeyOpenssh = "" } = await key.create({ algorithm: "ED25519" });
    expect(publicKeyOpenssh).to.match(/^ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI\S{43}\n$/);
    const point = Buffer.from(publicKeyOpenssh.slice(12), "base64").subarray(-32);
    expect(point.toString("base64url")).to.equal(createPrivateKey(privateKeyPem).export({ format: "jwk" }).x);
  });

  it("defaults to the curve P-224", async () => {
    const { privateKeyPem = "" } = await key.create({ algorithm: "ECDSA" });
    expect(createPrivateKey(privateKeyPem).asymmetricKeyDetails?.namedCurve).to.equal("secp224r1");
  });

  it("replaces a certificate for any edit but its renewal time, and when that time has come", async () => {
    const inputs = caInputs((await key.create(P256)).privateKeyPem);
    const state = await selfSigned.create(inputs);
    const diff = (edit: object) => selfSigned.diff(state, { ...inputs, ...edit });

    expect(await diff({})).to.deep.equal({ changed: [], replaces: [] });
    expect(await diff({ earlyRenewalHours: 1 })).to.deep.equal({ changed: ["earlyRenewalHours"], replaces: [] });
    expect((await selfSigned.update(state, { ...inputs, earlyRenewalHours: 1 })).certPem).to.equal(state.certPem);
    expect((await diff({ earlyRenewalHours: 100 })).replaces).to.deep.equal(["readyForRenewal"]);
    expect((await diff({ dnsNames: ["b.test"] })).replaces).to.deep.equal(["dnsNames"]);
    expect((await diff({ privateKeyPem: UNKNOWN })).replaces).to.deep.equal(["privateKeyPem"]);
  });

  it("refuses an unknown use, and a CA key that is not the certificate's", async () => {
    expect(await selfSigned.refusals({ ...caInputs(UNKNOWN), allowedUses: ["signing"] })).to.include("allowedUses");
    const [right, wrong] = await Promise.all([1, 2].map(() => key.create(P256)));
    const { certPem } = await selfSigned.create(caInputs(right?.privateKeyPem));
    expect(await rejection(signLeaf(certPem, wrong?.privateKeyPem))).to.include("not the key of caCertPem");
  });
});
