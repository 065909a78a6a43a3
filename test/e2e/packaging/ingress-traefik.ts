/** The deployed Traefik for Ingress objects as a local process, which watches the sandbox's API with its own account. */
import { writeFileSync } from "node:fs";
import path from "node:path";
import type { V1ConfigMap, V1Deployment } from "@kubernetes/client-node";
import { startBackend, type Backend } from "../services/support/backend";
import { Container, Image, type Running } from "../services/support/container";
import { freePort, install } from "../services/support/servers";
import { filesOf, project } from "../services/support/volume";

export type Kubectl = (...args: string[]) => Promise<string>;

export interface IngressTraefik extends Running {
  ports: Record<"websecure" | "acme" | "health", number>;
  /** Gets every request that is meant for a pod. Traefik has it as its proxy, so it never dials a pod's address. */
  pods: Backend;
}

const HERE = ["--namespace", "clawfleet-ingress"];

export const getObject = async <T>(kubectl: Kubectl, ...args: string[]): Promise<T> =>
  JSON.parse(await kubectl("get", ...args, "--output", "json")) as T;

async function kubeconfigOf(kubectl: Kubectl, account: string): Promise<string> {
  const admin = JSON.parse(await kubectl("config", "view", "--raw", "--minify", "--output", "json")) as {
    users: { name: string }[];
  };
  const token = (await kubectl("create", "token", account, ...HERE)).trim();
  return JSON.stringify({ ...admin, users: admin.users.map(({ name }) => ({ name, user: { token } })) });
}

export async function startIngressTraefik(kubectl: Kubectl): Promise<IngressTraefik> {
  const pod = (await getObject<V1Deployment>(kubectl, "deployment", "ingress", ...HERE)).spec?.template.spec;
  const { data = {} } = await getObject<V1ConfigMap>(kubectl, "configmap", "ingress", ...HERE);
  const [declared, volume] = [pod?.containers[0], pod?.volumes?.[0]];
  const mountPath = declared?.volumeMounts?.[0]?.mountPath;
  if (!declared || !volume || !mountPath) throw new Error("The Deployment has no container with a volume");

  const image = new Image(["traefik"], await install("traefik"));
  const ports = { websecure: await freePort(), acme: await freePort(), health: await freePort() };
  const portOf = (number: string) =>
    ports[declared.ports?.find(({ containerPort }) => containerPort === Number(number))?.name as keyof typeof ports];
  const relocate = (text: string) =>
    text
      .replace(/address: :(\d+)/g, (_, number: string) => `address: 127.0.0.1:${portOf(number)}`)
      .replaceAll(mountPath, image.root + mountPath);
  const files = Object.fromEntries(Object.entries(data).map(([name, text]) => [name, relocate(text)]));
  project(image.root + mountPath, filesOf(volume, { ingress: files }));

  const pods = await startBackend();
  const env = { KUBECONFIG: path.join(image.root, "kubeconfig"), HTTP_PROXY: pods.url, HTTPS_PROXY: pods.url };
  writeFileSync(env.KUBECONFIG, await kubeconfigOf(kubectl, pod?.serviceAccountName ?? ""));
  const container = new Container(declared, image, { entryPoint: "traefik", env, args: (own) => own.map(relocate) });
  return { ...(await container.serve(ports.health)), ports, pods };
}
