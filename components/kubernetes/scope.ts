import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { PLATFORM_PRIORITY, priorityClassOf } from "../../plan/kubernetes/priority";

type Options = Omit<pulumi.CustomResourceOptions, "dependsOn"> & { dependsOn?: pulumi.Resource[] };

/** A component's namespace, and the names and options that all of its objects share. */
export class Scope {
  private readonly created: k8s.core.v1.Namespace;
  private priorityClass?: pulumi.Resource;

  constructor(
    readonly parent: pulumi.Resource,
    private readonly prefix: string,
    readonly namespace: string,
    private readonly inherited: Pick<pulumi.ResourceOptions, "deletedWith">,
  ) {
    const opts = { parent, deletedWith: inherited.deletedWith };
    this.created = new k8s.core.v1.Namespace(this.name("namespace"), { metadata: { name: namespace } }, opts);
  }

  /** A further namespace of the same component. The Pulumi names of its objects have `part` in them. */
  beside(part: string, namespace: string): Scope {
    return new Scope(this.parent, this.name(part), namespace, this.inherited);
  }

  /** The Pulumi name of an object. */
  name(object: string): string {
    return object.startsWith(`${this.prefix}-`) ? object : `${this.prefix}-${object}`;
  }

  /** Names are fixed, never generated: ClawManager finds objects by them. */
  metadata(name: string, more: k8s.types.input.meta.v1.ObjectMeta = {}): k8s.types.input.meta.v1.ObjectMeta {
    return { name, namespace: this.namespace, ...more };
  }

  options(more: Options = {}): pulumi.CustomResourceOptions {
    const dependsOn = [this.created, ...(more.dependsOn ?? [])];
    return { parent: this.parent, deletedWith: this.inherited.deletedWith, ...more, dependsOn };
  }

  /** The class that puts its pods above every agent. It is declared on first use. */
  priority(): { name: string; resource: pulumi.Resource } {
    const name = priorityClassOf(this.namespace);
    this.priorityClass ??= new k8s.scheduling.v1.PriorityClass(
      this.name("priority"),
      { metadata: { name }, value: PLATFORM_PRIORITY, description: "clawfleet's platform, above the users' agents." },
      this.options(),
    );
    return { name, resource: this.priorityClass };
  }

  host(service: string): string {
    return `${service}.${this.namespace}.svc.cluster.local`;
  }
}
