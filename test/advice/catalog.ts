/** Every source file whose messages name a command to run, and the tests that follow that advice to a good end. */

export interface Advice {
  /** How often the file's code, without its comments, matches `ADVICE`. */
  mentions: number;
  /** By test file below test/, without its ending: a part of each test's title. */
  followedBy?: Record<string, string[]>;
  /** For the mentions that no test follows: why not. */
  otherwise?: string;
}

export const ADVICE =
  /commandLine\(|\b[Rr]un(?:ning)? (?:\\?`|\$\{up\}|(?:this|it|the command) again)|\\?`pulumi (?:up|destroy|config set|stack import)|next \\?`up|set PULUMI_/g;

const [MODEL, FOLLOWED, REPAIR] = ["model/ways-out", "advice/followed", "cli/repair"];
const PINS_LONGHORN = "writes the checksum of a Longhorn patch release";
const [KILLED, BACKUPS, PROMOTE] = ["e2e/stack/killed", "e2e/stack/backups", "e2e/delivery/production"];
const ACCESS = "e2e/stack/access";
const API_STOPS = { [MODEL]: ["wherever the API has stopped"] };
const API_IS_BACK = { [MODEL]: ["runs it again once the cluster answers"] };
const SETS_TOKEN = { [PROMOTE]: ["by the commands that init prints", "with the token in its file"] };
const REFRESHES = { [BACKUPS]: ["takes the app back only with the database"] };
const PREPARES_MORE = { "e2e/stack/dev": ["prepared more namespaces"] };
const NO_WAY_OUT = "It only explains, or says where to look.";

export const CATALOG: Record<string, Advice> = {
  "cli/backup/stack.ts": { mentions: 1, followedBy: { [BACKUPS]: ["takes one now"] } },
  "cli/init/command.ts": {
    mentions: 5,
    followedBy: {
      ...SETS_TOKEN,
      "cli/pin": ["finds checksums left over"],
      "e2e/stack/prod": ["once protection is off"],
    },
  },
  "cli/kubeconfig/choose.ts": {
    mentions: 4,
    followedBy: { [ACCESS]: ["prints a person's kubeconfig", "revokes in one up", "gains single sign-on"] },
  },
  "cli/main.ts": { mentions: 3, otherwise: NO_WAY_OUT },
  "cli/pin/commands.ts": {
    mentions: 6,
    followedBy: {
      "cli/pin": ["finds checksums left over", PINS_LONGHORN],
      [PROMOTE]: ["is pinned and deployed in dev"],
    },
  },
  "cli/pin/newer.ts": { mentions: 3, followedBy: { "cli/pin-newer": ["gives steps that can each be pinned"] } },
  "cli/promote/add-ons.ts": { mentions: 1, otherwise: NO_WAY_OUT },
  "cli/promote/index.ts": { mentions: 3, followedBy: { [PROMOTE]: ["but for the images", "reaches staging"] } },
  "cli/promote/source.ts": {
    mentions: 8,
    followedBy: {
      [PROMOTE]: ["is pinned and deployed in dev"],
      "cli/promote": ["whatever failed before it"],
      [KILLED]: ["is finished by the next up"],
    },
    otherwise: "`up --refresh` is followed only for a deleted object, and not for an image that someone has changed.",
  },
  "cli/promote/target.ts": {
    mentions: 1,
    followedBy: { "plan/guard": ["takes it with what the refusal says to set"], ...REFRESHES },
  },
  "cli/repair/mend.ts": {
    mentions: 14,
    followedBy: {
      [REPAIR]: ["asks for the edit to be taken back", "once a teardown has begun", "ends once Hetzner answers again"],
      [KILLED]: ["is managed again with a copy", "is finished by the next up"],
      [BACKUPS]: ["sweeps the old stack away", "takes the app back only with the database"],
    },
  },
  "cli/repair/sweep.ts": {
    mentions: 6,
    followedBy: {
      [REPAIR]: ["as its refusal says", "once a teardown has begun"],
      [FOLLOWED]: ["sweeps again"],
      [BACKUPS]: ["sweeps the old stack away"],
    },
  },
  "cli/report/markup.ts": { mentions: 1, otherwise: NO_WAY_OUT },
  "cli/shared/outputs.ts": { mentions: 2, followedBy: { "e2e/stack/prod": ["is healthy by `npm run status`"] } },
  "cli/stack-file/index.ts": {
    mentions: 2,
    followedBy: { ...SETS_TOKEN, "cli/promote-editing": ["does not overwrite an edit made meanwhile"] },
  },
  "cli/start/index.ts": {
    mentions: 3,
    followedBy: {
      "e2e/sandbox/command": ["lets an interactive shell survive"],
      "cli/init": ["writes a stack that plans"],
    },
    otherwise: "`--containers` is followed through the sandbox's own functions, and not through this command.",
  },
  "cli/status/findings.ts": {
    mentions: 3,
    followedBy: {
      "e2e/stack/pools": ["lets no old node leave when a new one is bad"],
      "e2e/stack/dev": ["is told by status to put back a workload", ...PREPARES_MORE["e2e/stack/dev"]],
    },
  },
  "cli/verify/clean-up.ts": {
    mentions: 1,
    followedBy: { "cli/verify/cluster": ["removes what killed runs have left"] },
  },
  "components/clawmanager/tenants.ts": { mentions: 1, followedBy: PREPARES_MORE },
  "components/fleet/parallelism.ts": { mentions: 2, followedBy: { [FOLLOWED]: ["runs with the parallelism"] } },
  "components/program/find-live.ts": { mentions: 2, followedBy: API_IS_BACK },
  "config/schema/release.ts": { mentions: 2, followedBy: { "cli/pin": [PINS_LONGHORN] } },
  "config/environment/hetzner.ts": { mentions: 1, followedBy: SETS_TOKEN },
  "config/environment/invocation.ts": { mentions: 1, otherwise: "It defines commandLine." },
  "config/schema/restore.ts": { mentions: 1, otherwise: NO_WAY_OUT },
  "operations/access/rights.step.ts": {
    mentions: 2,
    followedBy: { [ACCESS]: ["in which edit could take a node", "gains single sign-on"] },
    otherwise: "No test stops the API in the middle of this step, which writes everything again when it is repeated.",
  },
  "operations/autoscaler/servers.ts": {
    mentions: 2,
    followedBy: { "components/autoscaler/steps": ["ends once its protection is lifted"] },
    otherwise: "The sweep's timeout is not provoked. To run it again is the same as after a protected server.",
  },
  "operations/backups/kit.ts": { mentions: 1, followedBy: { [BACKUPS]: ["comes back in a new stack"] } },
  "operations/checks/final-check.step.ts": {
    mentions: 2,
    followedBy: { [KILLED]: ["which server the state lacked", "is finished by the next up"] },
  },
  "operations/checks/gate.step.ts": { mentions: 1, followedBy: API_IS_BACK },
  "operations/clawmanager/replace-database.ts": {
    mentions: 2,
    followedBy: {
      "model/load": ["is undone after it has broken off", "goes on with another dump"],
      [BACKUPS]: ["a load that broke off is undone"],
    },
  },
  "operations/checks/token.step.ts": {
    mentions: 1,
    followedBy: { "e2e/stack/csi": ["restarts only the controller for a new token"] },
  },
  "operations/csi/volumes.step.ts": {
    mentions: 2,
    followedBy: { [FOLLOWED]: ["in the console, and runs it again", "destroys a second time"] },
  },
  "operations/hetzner/look-up.ts": { mentions: 1, followedBy: SETS_TOKEN },
  "operations/hetzner/missing.ts": {
    mentions: 3,
    followedBy: {
      "e2e/stack/control-plane": ["by the command that up names"],
      [KILLED]: ["calls a token of another project that"],
    },
  },
  "operations/kubernetes/cert-manager.step.ts": {
    mentions: 1,
    otherwise: "It takes k3s's Helm controller, which the sandbox does not run.",
  },
  "operations/kubernetes/client.ts": { mentions: 1, followedBy: { [FOLLOWED]: ["gives up a cluster that is gone"] } },
  "operations/kubernetes/job.ts": { mentions: 1, followedBy: REFRESHES },
  "operations/longhorn/manifest.ts": { mentions: 2, followedBy: { "cli/pin": [PINS_LONGHORN] } },
  "operations/longhorn/uninstall.step.ts": {
    mentions: 1,
    followedBy: { "e2e/stack/own-cluster": ["and then uninstalls it"] },
  },
  "operations/nodes/advice.ts": {
    mentions: 3,
    followedBy: {
      [MODEL]: ["goes on waiting for a node"],
      "components/join-advice": ["is said to be off and unattached", "is replaced alone"],
    },
  },
  "operations/nodes/etcd-removal.ts": { mentions: 1, followedBy: { [MODEL]: ["or grows the control plane"] } },
  "operations/nodes/host-update.ts": {
    mentions: 1,
    followedBy: { "e2e/stack/prod": ["finishes it on the next up"], [MODEL]: ["in the same edit as the undo"] },
  },
  "operations/nodes/in-service.ts": { mentions: 1, followedBy: API_STOPS },
  "operations/nodes/leave.ts": { mentions: 1, followedBy: API_STOPS },
  "operations/nodes/reboot-lock.ts": {
    mentions: 1,
    followedBy: { "components/reboot-lock": ["is freed, as up says"] },
  },
  "operations/nodes/take-back.ts": { mentions: 1, followedBy: API_STOPS },
  "operations/restore/copy.ts": {
    mentions: 1,
    followedBy: { "components/backups/restore": ["copies only those that an earlier run did not"] },
  },
  "operations/restore/pick.ts": { mentions: 1, otherwise: NO_WAY_OUT },
  "operations/restore/volume.ts": { mentions: 2, followedBy: { [FOLLOWED]: ["could not restore a volume"] } },
  "plan/checks/another-project.ts": {
    mentions: 1,
    followedBy: { [KILLED]: ["calls a token of another project that"] },
  },
  "plan/checks/invariants.ts": { mentions: 1, followedBy: { "plan/guard": ["judges supervisor-metrics"] } },
};
