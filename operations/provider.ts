/** Runs steps for Pulumi's dynamic provider. Stacks' state has the steps' names, so none may change. */
import { isDeepStrictEqual } from "node:util";
import type { dynamic } from "@pulumi/pulumi";
import { hetznerAccess } from "../config/environment/hetzner";
import { operatorCertificate } from "./access/certificate.step";
import { rights } from "./access/rights.step";
import { separation } from "./agents/separation.step";
import { AUTOSCALER_STEPS } from "./autoscaler/steps";
import { backupStore } from "./backups/store.step";
import type { StepContext, StepLogic } from "./base/step";
import { finalCheck } from "./checks/final-check.step";
import { gate } from "./checks/gate.step";
import { guard } from "./checks/guard.step";
import { loadedDatabase } from "./clawmanager/load.step";
import { runtimeImage } from "./clawmanager/runtime-image.step";
import { tenants } from "./clawmanager/tenants.step";
import { upgradeDump } from "./clawmanager/upgrade-dump.step";
import { upgradePools } from "./clawmanager/upgrade-pools.step";
import { userNamespaces } from "./clawmanager/user-namespaces.step";
import { CSI_STEPS } from "./csi/steps";
import { HetznerApi } from "./hetzner/api";
import { admissionSettled } from "./kubernetes/admission.step";
import { certManagerReady } from "./kubernetes/cert-manager.step";
import { prefetch } from "./kubernetes/prefetch.step";
import { backupTarget } from "./longhorn/backup-target.step";
import { storageReady } from "./longhorn/storage-ready.step";
import { longhornUninstall } from "./longhorn/uninstall.step";
import { CLUSTER_STEPS } from "./nodes/steps";
import { firstValues } from "./restore/first-values.step";
import { origin } from "./restore/source.step";
import { restoredVolumes } from "./restore/volumes.step";

export const STEPS = {
  Guard: guard,
  Gate: gate,
  Seal: finalCheck,
  ...CLUSTER_STEPS,
  ...CSI_STEPS,
  ...AUTOSCALER_STEPS,
  OperatorCertificate: operatorCertificate,
  Rights: rights,
  Prefetch: prefetch,
  StorageReady: storageReady,
  RuntimeImage: runtimeImage,
  CertManagerReady: certManagerReady,
  FirstValues: firstValues,
  BackupStore: backupStore,
  BackupTarget: backupTarget,
  UpgradeDump: upgradeDump,
  UpgradePools: upgradePools,
  Origin: origin,
  RestoredVolumes: restoredVolumes,
  LoadedDatabase: loadedDatabase,
  Tenants: tenants,
  UserNamespaces: userNamespaces,
  AdmissionSettled: admissionSettled,
  Separation: separation,
  LonghornUninstall: longhornUninstall,
};
export type StepKind = keyof typeof STEPS;

type State = Record<string, unknown>;

/**
 * The input that says where the steps' code is. `refresh` and `destroy` follow the copy in a step's outputs, which only
 * an update replaces.
 */
const POINTER = "__provider";
const hasMoved = (olds: State, news: State): boolean => olds[POINTER] !== news[POINTER];

/** Pulumi prints the stack of what a provider throws, and an operator needs only the message. */
function plain(error: unknown): never {
  const message = error instanceof Error ? error.message : String(error);
  throw Object.assign(new Error(message), { stack: "" });
}

export function provider(kind: StepKind): dynamic.ResourceProvider<State, State> {
  if (!Object.hasOwn(STEPS, kind)) {
    throw new Error(`The state has a step ${kind}, which this clawfleet does not know; use the release that made it.`);
  }
  // The engine hands back the inputs that `Step` gave it, and their types were checked there.
  const logic = STEPS[kind] as unknown as StepLogic<State>;
  let context: StepContext;
  const apply = async (news: State, olds?: State): Promise<State> => ({
    ...news,
    ...(await logic.apply(news, olds, context).catch(plain)),
  });
  function mustRun(olds: State, news: State): boolean {
    const keys = Object.keys(news).filter((key) => key !== POINTER && !logic.incidental?.includes(key));
    return logic.changed?.(olds, news) ?? keys.some((key) => !isDeepStrictEqual(olds[key], news[key]));
  }
  return {
    configure({ config }) {
      context = { hetzner: new HetznerApi(hetznerAccess((key) => config.get(key))) };
      return Promise.resolve();
    },
    async check(olds, news) {
      const before = Object.keys(olds).length > 0 ? olds : undefined;
      const reason = await logic.refuse?.(before, news, context);
      const inputs = logic.keep?.(before, news) ?? news;
      return { inputs, failures: reason ? [{ property: "", reason }] : [] };
    },
    diff: (_id, olds, news) =>
      Promise.resolve()
        .then(() => ({ changes: mustRun(olds, news) || hasMoved(olds, news) }))
        .catch(plain),
    async create(news) {
      try {
        return { id: kind, outs: await apply(news) };
      } catch (error) {
        if (!logic.unfinished || !(error instanceof Error)) throw error;
        throw Object.assign(error, { id: kind, properties: news, reasons: [error.message] });
      }
    },
    async update(_id, olds, news) {
      const onlyMoved = hasMoved(olds, news) && !logic.unfinished?.(olds) && !mustRun(olds, news);
      return { outs: onlyMoved ? { ...olds, [POINTER]: news[POINTER] } : await apply(news, olds) };
    },
    read: async (id, state = {}) => ({ id, props: { ...state, ...(await logic.refresh?.(state)) } }),
    delete: async (_id, state) => logic.remove?.(state, context).catch(plain),
  };
}
