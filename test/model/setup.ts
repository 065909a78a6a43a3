/** Puts the model's world and clock behind the real steps, for the length of each test. */
import { HetznerApi } from "../../operations/hetzner/api";
import type { HostPlan } from "../../plan/boot/host-files";
import type { HostNode } from "../../plan/boot/k3s-config";
import { hetznerOf, kubeOf } from "./apis";
import { replace, stopTime } from "./clock";
import { remembered } from "./edits";
import { Engine } from "./engine";
import { exportsOf } from "./modules";
import { World } from "./world";

const { hostFiles, script, kube } = exportsOf;
const byHost = (...[host, node]: [HostPlan, HostNode, ...unknown[]]) => [host.k3s, host.sshKeys, node.name];
const quick = {
  hostRevision: remembered(hostFiles.hostRevision, byHost),
  updateBundle: remembered(hostFiles.updateBundle, byHost),
  scriptCommand: remembered(script.scriptCommand, String),
};

let restores: (() => void)[] = [];

/** @returns how to have more taken back at the end of a test */
export function useModel(): (restore: () => void) => void {
  beforeEach(() => {
    restores = [
      ...stopTime(),
      replace(Error, "stackTraceLimit", 0),
      replace(hostFiles, "hostRevision", quick.hostRevision),
      replace(hostFiles, "updateBundle", quick.updateBundle),
      replace(script, "scriptCommand", quick.scriptCommand),
    ];
  });
  afterEach(() => {
    for (const restore of restores.splice(0).reverse()) restore();
  });
  return (restore) => restores.push(restore);
}

/** An empty project with an empty state, to which the steps talk from now on. */
export function newWorld(): { world: World; engine: Engine } {
  const world = new World();
  const engine = new Engine(world);
  const client = kubeOf(world, engine);
  restores.push(
    replace(kube, "connect", () => Promise.resolve(client)),
    replace(HetznerApi.prototype, "call", hetznerOf(world, engine)),
  );
  return { world, engine };
}
