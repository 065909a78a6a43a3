import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { messageOf } from "../../system/log";
import { Claim, PersistentVolume, type PodObject } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { driver, namespace as longhorn, Volume } from "../kube/longhorn";
import { claimNames } from "../kube/objects";
import { secretText } from "../kube/secrets";

/** A device begins with the mark of its format. */
const [plain, sealed] = ["EXT4", "LUKS"];

const keyOf = (passphrase: string) => createHash("sha256").update(passphrase).digest();

function format(text: string, passphrase?: string): Buffer {
  if (passphrase === undefined) return Buffer.from(plain + text);
  const nonce = randomBytes(12);
  const cipher = createCipheriv("aes-256-gcm", keyOf(passphrase), nonce);
  const data = Buffer.concat([cipher.update(text), cipher.final()]);
  return Buffer.concat([Buffer.from(sealed), nonce, cipher.getAuthTag(), data]);
}

function mount(device: Buffer, passphrase?: string): string {
  const isSealed = device.toString("latin1", 0, 4) === sealed;
  if (passphrase === undefined) {
    if (isSealed) throw new Error("the device is encrypted, but its volume is not marked so");
    return device.subarray(4).toString();
  }
  if (!isSealed) throw new Error("the volume is marked as encrypted, but its device is not");
  try {
    const cipher = createDecipheriv("aes-256-gcm", keyOf(passphrase), device.subarray(4, 16));
    cipher.setAuthTag(device.subarray(16, 32));
    return Buffer.concat([cipher.update(device.subarray(32)), cipher.final()]).toString();
  } catch {
    throw new Error("the passphrase does not open the device");
  }
}

/** What one cluster's volumes hold: a text each, in place of a file system. */
export class Contents {
  /** By the uid of the Longhorn volume, or else of the PersistentVolume. One that was never mounted has none. */
  readonly devices = new Map<string, Buffer>();

  constructor(private readonly objects: Objects) {}

  /** Formats an empty device, as a first mount does. */
  read(namespace: string, claim: string): string {
    const { id, passphrase } = this.locate(namespace, claim);
    const device = this.devices.get(id) ?? format("", passphrase);
    this.devices.set(id, device);
    return mount(device, passphrase);
  }

  write(namespace: string, claim: string, text: string): void {
    this.read(namespace, claim);
    const { id, passphrase } = this.locate(namespace, claim);
    this.devices.set(id, format(text, passphrase));
  }

  /** Why a pod cannot open the devices of its claims, if it cannot. */
  mountProblem(pod: PodObject): string | undefined {
    for (const claim of claimNames(pod)) {
      try {
        this.read(pod.metadata.namespace ?? "", claim);
      } catch (error) {
        return `claim ${claim} cannot be mounted: ${messageOf(error)}`;
      }
    }
    return undefined;
  }

  private locate(namespace: string, name: string): { id: string; passphrase?: string } {
    const { objects } = this;
    const pv = objects.get(PersistentVolume, objects.get(Claim, name, namespace)?.spec?.volumeName ?? "");
    if (!pv) throw new Error(`claim ${namespace}/${name} is not bound`);
    const csi = pv.spec?.csi;
    if (csi?.driver !== driver) return { id: pv.metadata.uid };

    const volume = objects.get(Volume, csi.volumeHandle, longhorn);
    if (!volume) throw new Error(`there is no volume ${csi.volumeHandle}`);
    if (volume.status?.restoreRequired) throw new Error(`volume ${csi.volumeHandle} is not restored`);
    if (!volume.spec.encrypted) return { id: volume.metadata.uid };
    const secret = secretText(objects, csi.nodeStageSecretRef?.name ?? "", csi.nodeStageSecretRef?.namespace);
    const { CRYPTO_KEY_VALUE: passphrase, CRYPTO_KEY_PROVIDER: provider } = secret ?? {};
    if (provider && provider !== "secret") throw new Error(`there is no key provider ${provider}`);
    if (!passphrase) throw new Error("the volume is encrypted, and its node stage Secret gives no CRYPTO_KEY_VALUE");
    return { id: volume.metadata.uid, passphrase };
  }
}
