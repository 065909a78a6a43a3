// The file systems behind one cluster's claims: a sparse ext4 image for each volume, which all its nodes can mount.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { PersistentVolume, Pod } from "../../cluster/kube/kinds";
import { quantity } from "../../cluster/kube/objects";
import { obstacleOf } from "../../cluster/kubelet/verdict";
import type { ClusterContext } from "../../cluster/model/context";
import { succeed } from "../../system/process";
import type { Mount, Mounter } from "./csi";

const MOUNT = 'mkdir -p "$1" && { mountpoint -q "$1" || mount -o loop,noinit_itable "/volumes/$2" "$1"; }';
const UNMOUNT = '{ ! mountpoint -q "$1" || umount "$1"; } && { ! test -d "$1" || rmdir "$1"; }';

/** These scripts run in a mount namespace of their own. The archive is text, as the simulated Longhorn requires. */
const OPEN = 'mount -o loop,noinit_itable "$1" /mnt';
const PACK = `${OPEN} && tar -C /mnt --sparse --numeric-owner -c . | gzip -1 | base64`;
const UNPACK = `${OPEN} && base64 -d "$1.saved" | tar -C /mnt --numeric-owner -xz`;

const withImage = (script: string, image: string) => succeed("unshare", "--mount", "sh", "-c", script, "sh", image);

export class Volumes {
  /** Two mounts of one image share a loop device only if they do not look for one at the same time. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    readonly dir: string,
    private readonly context: ClusterContext,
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

  save(volume: string): Promise<void> {
    const { image, claim } = this.describe(volume);
    return this.inTurn(async () => {
      if (existsSync(image)) this.context.contents.write(...claim, await withImage(PACK, image));
    });
  }

  private describe(volume: string) {
    const { spec } = this.context.kube.list(PersistentVolume).find((pv) => pv.spec?.csi?.volumeHandle === volume) ?? {};
    const claim = [spec?.claimRef?.namespace ?? "", spec?.claimRef?.name ?? ""] as const;
    return { image: path.join(this.dir, volume), bytes: quantity(spec?.capacity?.storage), claim };
  }

  private async inTurn(work: () => Promise<unknown>): Promise<void> {
    await (this.queue = this.queue.then(work, work));
  }

  /** The simulated Longhorn refuses a real pod whatever it refuses a simulated one. */
  private checkWithLonghorn({ target }: Mount): void {
    const { kube, contents } = this.context;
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

  /** A volume that was restored gets the files of its backup. */
  private async format(volume: string): Promise<void> {
    const { image, bytes, claim } = this.describe(volume);
    if (existsSync(image)) return;
    await succeed(
      "mkfs.ext4",
      "-q",
      "-m0",
      "-E",
      "lazy_itable_init,lazy_journal_init",
      image,
      `${Math.ceil(bytes / 1024)}k`,
    );
    const saved = this.context.contents.read(...claim);
    if (!saved) return;
    writeFileSync(`${image}.saved`, saved);
    await withImage(UNPACK, image);
  }
}
