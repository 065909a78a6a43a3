import { each } from "../kube/controllers";
import { Deployment, kind, Secret, type Stored } from "../kube/kinds";
import { truth, withConditions, type Condition } from "../kube/objects";
import type { ClusterContext } from "../model/context";
import { issue, newAuthority, type KeyPair } from "../model/pki";

interface IssuerShape {
  status?: { conditions?: Condition[] };
}

interface CertificateShape {
  spec?: {
    secretName?: string;
    commonName?: string;
    dnsNames?: string[];
    ipAddresses?: string[];
    issuerRef?: { name?: string; kind?: string };
  };
  status?: { conditions?: Condition[]; revision?: number };
}

const Certificate = kind<CertificateShape>("cert-manager.io/v1", "Certificate", "namespaced");
const Issuer = kind<IssuerShape>("cert-manager.io/v1", "Issuer", "namespaced");
const ClusterIssuer = kind<IssuerShape>("cert-manager.io/v1", "ClusterIssuer", "cluster");

export const certManagerKinds = [Certificate, Issuer, ClusterIssuer];

const namesAnnotation = "cert-manager.io/alt-names";
const base64 = (text: string) => Buffer.from(text).toString("base64");

/** Issues every Certificate from one CA of the sandbox's own, whatever its issuer says. */
export class CertManager {
  private authority?: Promise<KeyPair>;
  private readonly renewals = new Set<string>();

  constructor(private readonly context: ClusterContext) {}

  renew(namespace: string, name: string): void {
    const certificate = this.context.kube.get(Certificate, name, namespace);
    if (!certificate) throw new Error(`there is no Certificate ${namespace}/${name}`);
    this.renewals.add(certificate.metadata.uid);
  }

  async reconcile(): Promise<void> {
    const { kube } = this.context;
    const controller = kube.list(Deployment).find(({ metadata }) => metadata.name === "cert-manager");
    if (!controller?.status?.readyReplicas || !kube.serves(certManagerKinds)) return;
    for (const issuerKind of [Issuer, ClusterIssuer]) {
      await each(kube.list(issuerKind), (issuer) => {
        const conditions = withConditions(issuer.status?.conditions, [{ type: "Ready", status: "True" }]);
        return kube.setStatus(issuerKind, issuer, { conditions });
      });
    }
    await each(kube.list(Certificate), (certificate) => this.reconcileCertificate(certificate));
  }

  private async reconcileCertificate(certificate: Stored<CertificateShape>): Promise<void> {
    const { kube } = this.context;
    const { name = "", kind: issuerKind = "Issuer" } = certificate.spec?.issuerRef ?? {};
    const issuer =
      issuerKind === "ClusterIssuer"
        ? kube.get(ClusterIssuer, name)
        : kube.get(Issuer, name, certificate.metadata.namespace);
    const issued = issuer !== undefined && (await this.issueIfDue(certificate));
    const ready = {
      type: "Ready",
      status: truth(issuer !== undefined),
      reason: issuer ? "Ready" : "IssuerNotFound",
      message: issuer ? "the certificate is up to date" : `${issuerKind} ${name} does not exist`,
    };
    await kube.setStatus(Certificate, certificate, {
      conditions: withConditions(certificate.status?.conditions, [ready]),
      revision: issued ? (certificate.status?.revision ?? 0) + 1 : undefined,
    });
  }

  private async issueIfDue({ metadata: { name, namespace, uid }, spec = {} }: Stored<CertificateShape>) {
    const { kube } = this.context;
    const { secretName = "", commonName, dnsNames = [], ipAddresses = [] } = spec;
    const names = [...dnsNames, ...ipAddresses];
    const secret = kube.get(Secret, secretName, namespace);
    if (secret?.metadata.annotations?.[namesAnnotation] === names.join(",") && !this.renewals.has(uid)) return false;

    const authority = await (this.authority ??= newAuthority("sandbox-issuer"));
    const subject = `CN=${commonName ?? names[0] ?? name}`;
    const { cert, key } = await issue(authority, { subject, names, usage: "serverAuth", days: 90 });
    const data = { "tls.crt": base64(cert + authority.cert), "tls.key": base64(key) };
    const annotations = { [namesAnnotation]: names.join(","), "cert-manager.io/certificate-name": name };
    const metadata = { name: secretName, namespace, annotations };
    if (secret) await kube.patch(Secret, secret, { metadata, data });
    else await kube.ensure(Secret, { metadata, type: "kubernetes.io/tls", data });
    this.renewals.delete(uid);
    return true;
  }
}
