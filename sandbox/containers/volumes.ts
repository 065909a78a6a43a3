// The file systems behind one cluster's claims: a sparse ext4 image for each volume, which all its nodes can mount.
import { existsSync, mkdirSync } from "node:fs";
import path from "node:path";
import { PersistentVolume, Pod } from "../cluster/kube/kinds";
import { quantity } from "../cluster/kube/objects";
import { obstacleOf } from "../cluster/kubelet/verdict";
import type { Site } from "../cluster/site";
import { succeed } from "./network";
import type { Mount, Mounter } from "./node/csi";

const MOUNT = 'mkdir -p "$1" && { mountpoint -q "$1" || mount -o loop,noinit_itable "/volumes/$2" "$1"; }';
const UNMOUNT = '{ ! mountpoint -q "$1" || umount "$1"; } && { ! test -d "$1" || rmdir "$1"; }';

export class Volumes {
  /** Two mounts of one image share a loop device only if they do not look for one at the same time. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    readonly dir: string,
    private readonly site: Site,
  ) {
    mkdirSync(dir, { recursive: true });
  }

  /** @param shell runs a script on the node */
  mounterFor(shell: (script: string, ...args: string[]) => Promise<unknown>): Mounter {
    return {
      mount: (request) =>
        this.inTurn(async () => {
          this.checkWithLonghorn(request);
          await this.format(request.volume);
          await shell(MOUNT, request.target, request.volume);
        }),
      unmount: (target) => this.inTurn(() => shell(UNMOUNT, target)),
    };
  }

  private async inTurn(work: () => Promise<unknown>): Promise<void> {
    await (this.queue = this.queue.then(work, work));
  }

  /** The simulated Longhorn refuses a real pod whatever it refuses a simulated one. */
  private checkWithLonghorn({ target }: Mount): void {
    const { kube, contents } = this.site;
    const pods = kube.list(Pod);
    const pod = pods.find(({ metadata }) => target.includes(metadata.uid));
    if (!pod) throw new Error("Longhorn has not seen the pod yet");
    const obstacle = obstacleOf(
      pod,
      kube,
      pods.filter(({ status }) => status?.phase === "Running"),
    );
    const problem = obstacle?.reason === "ContainerCreating" ? obstacle.message : contents.mountProblem(pod);
    if (problem) throw new Error(problem);
  }

  private async format(volume: string): Promise<void> {
    const image = path.join(this.dir, volume);
    if (existsSync(image)) return;
    const { spec } = this.site.kube.list(PersistentVolume).find((pv) => pv.spec?.csi?.volumeHandle === volume) ?? {};
    const size = `${Math.floor(quantity(spec?.capacity?.storage) / 1024)}k`;
    await succeed("mkfs.ext4", "-q", "-m0", "-E", "lazy_itable_init,lazy_journal_init", image, size);
  }
}
