import * as pulumi from "@pulumi/pulumi";
import { ROLES, type Role } from "../../config/schema/operators";
import { eachOf } from "../../config/values";
import type { AccessPlan } from "../../plan/access";
import { ACCESS_TYPE, type Kubeconfigs } from "../../plan/access/kubeconfigs";
import { bindingsDiffer, CLUSTER_ROLES, planBindings, type Binding } from "../../plan/access/roles";
import { driftAt } from "../../plan/live/drift";
import { OIDC_PREFIX } from "../../plan/names/cluster";
import type { Live } from "../base/live";
import { Step } from "../base/step";
import type { Trust } from "../trust";

export interface AccessArgs extends AccessPlan {
  trust: Trust;
  /** Where people reach the API. */
  address: pulumi.Input<string>;
  /** Pulumi's own kubeconfig, which resolves once the API answers. */
  kubeconfig: pulumi.Output<string>;
  seen: Live;
  timeoutSeconds: number;
}

/**
 * People's kubeconfigs and rights. Kubernetes cannot revoke a certificate, so each one names a group that no other
 * has, and has no rights but by the bindings that list this group.
 */
export class Access extends pulumi.ComponentResource {
  /** The stack's own administrator's. It resolves once it has its rights. */
  readonly kubeconfig: pulumi.Output<string>;
  private readonly bindings: pulumi.Output<Binding[]>;

  constructor(
    private readonly name: string,
    private readonly args: AccessArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super(ACCESS_TYPE, name, {}, opts);
    const { trust, address, oidc, namespaces, seen } = args;
    const operators = Object.entries(args.operators).map(([person, terms]) => this.issue(person, terms));

    const members = eachOf(ROLES, (role) => [
      ...(role === "admin" ? [trust.operatorGroup] : []),
      ...operators.filter((one) => one.role === role).map(({ group }) => group),
      ...(oidc?.groups[role] ?? []).map((group) => OIDC_PREFIX + group),
    ]);
    this.bindings = pulumi.unsecret(pulumi.output(members).apply((groups) => planBindings(groups, namespaces)));
    const drift = this.bindings.apply((all) => seen.apply((now) => driftAt(now, (one) => bindingsDiffer(one, all))));
    const inputs = { ...this.rights(), required: [], driftAt: drift };
    const granted = new Step("Rights", `${name}-rights`, inputs, { parent: this });

    this.kubeconfig = pulumi.all([trust.kubeconfig("operator", address), granted.id]).apply(([text]) => text);
    // `clawfleet kubeconfig` reads these, which a run that fails later on still saves, unlike the stack's outputs.
    const kubeconfigs: pulumi.Output<Kubeconfigs> = pulumi.output({
      admin: this.kubeconfig,
      operators: Object.fromEntries(operators.map(({ person, ...one }) => [person, one])),
      oidc: oidc && trust.kubeconfigWith({ oidc }, address),
    });
    this.registerOutputs({ kubeconfigs });
  }

  /**
   * Grants rights once more, for the namespaces that did not exist when the run began.
   * @param opts must make it wait for whatever makes namespaces
   */
  grantInNamespaces(opts: pulumi.CustomResourceOptions): void {
    const { operators, oidc, namespaces } = this.args;
    const isGiven = (role: Role) =>
      Object.values(operators).some((one) => one.role === role) || Boolean(oidc?.groups[role].length);
    if (!isGiven("view") && !isGiven("edit")) return;
    new Step("Rights", `${this.name}-namespaces`, { ...this.rights(), required: namespaces.own }, opts);
  }

  private rights() {
    const { kubeconfig, timeoutSeconds: seconds } = this.args;
    return { kubeconfig, clusterRoles: CLUSTER_ROLES, bindings: this.bindings, seconds };
  }

  private issue(person: string, { role, expiry, generation }: AccessPlan["operators"][string]) {
    const { trust, address } = this.args;
    const { cert: caCert, key: caKey } = trust.clientCa;
    const step = new Step(
      "OperatorCertificate",
      `${this.name}-operator-${person}`,
      { caCert, caKey, user: `clawfleet:operator:${person}`, expiry, generation },
      { parent: this, additionalSecretOutputs: ["caKey", "key"] },
      ["cert", "key", "group", "expires"],
    );
    const expires = step.output("expires").apply(async (time) => {
      const fix =
        "Remove the entry, or issue a new kubeconfig with a later expiry or, for a span, a higher generation.";
      if (Date.parse(time) <= Date.now())
        await pulumi.log.warn(`access.operators.${person} expired at ${time}. ${fix}`);
      return time;
    });
    const kubeconfig = trust.kubeconfigWith({ cert: step.output("cert"), key: step.output("key") }, address);
    return { person, role, group: step.output("group"), expires, kubeconfig };
  }
}
