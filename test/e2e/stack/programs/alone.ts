/** Programs that each deploy one main component, and only what it cannot do without. `PART` says which. */
import * as pulumi from "@pulumi/pulumi";
import * as c from "../../../../library";

const connect = () => c.connectCluster("cluster", { kubeconfig: process.env.KUBECONFIG ?? "" });

async function servers() {
  const { plan, hetznerSettings } = await c.loadPlan();
  if (plan.kind !== "fleet") throw new Error("This stack has no fleet.");
  const trust = new c.Trust("trust", { fleet: plan.fleet.name });
  const fleet = new c.Fleet("fleet", { plan: plan.fleet, userData: trust.userData(plan.boot) });
  return { plan, hetznerSettings, trust, fleet };
}

const PARTS: Record<string, () => Promise<object>> = {
  Secrets: () => Promise.resolve({ password: new c.Secrets("secrets").values["admin-password"] }),
  Fleet: async () => ({ address: (await servers()).fleet.apiAddress }),
  async Cluster() {
    const { plan, hetznerSettings, trust, fleet } = await servers();
    const providers = [new c.StepProvider("steps", hetznerSettings)];
    return { nodes: new c.Cluster("cluster", { ...plan.cluster, fleet, trust }, { providers }).nodes };
  },
  Longhorn: async () => new c.Longhorn("longhorn", { cluster: await connect() }).classes,
  async ClawManager() {
    const storage = { classes: { singleWriter: "standard", shared: "shared" }, ready: [] };
    return { password: new c.ClawManager("clawmanager", { cluster: await connect(), storage }).adminPassword };
  },
  async Edge() {
    const frontend = { host: "site.default.svc.cluster.local", namespace: "default", app: "site", podPort: 8443 };
    const authority = new c.WebAuthority("ca", { fleet: "alone" });
    const addresses = { ipv4: pulumi.output("203.0.113.9") };
    return { url: new c.Edge("edge", { cluster: await connect(), frontend, authority, addresses }).url };
  },
};

export = () => PARTS[process.env.PART ?? ""]?.();
