import { expect } from "chai";
import { stringify } from "yaml";
import {
  Claim,
  ConfigMap,
  CronJob,
  kind,
  PersistentVolume,
  Pod,
  Secret,
  StorageClass,
} from "../../../sandbox/cluster/kube/kinds";
import {
  Backup,
  BackupTarget,
  driver,
  namespace,
  RecurringJob,
  Setting,
  Volume,
} from "../../../sandbox/cluster/kube/longhorn";
import { isFinished, isReady } from "../../../sandbox/cluster/kube/objects";
import { startS3, type S3 } from "../../../sandbox/s3";
import { referencePath } from "../reference";
import { eventually, Fixture } from "./support";

const Job = kind("batch/v1", "Job", "namespaced");

describe("the sandbox's backups, on a bare cluster", () => {
  let fixture: Fixture;
  let s3: S3;
  let jobs = 0;
  const resources = { requests: { storage: "1Gi" } };
  const accessModes = ["ReadWriteOnce"];
  const backupFiles = () => s3.keys("claw").filter((key) => key.includes("/backups/"));

  async function kubectl(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await fixture.kubectl(args);
    expect(code, stderr).to.equal(0);
    return stdout;
  }

  const use = (name: string) =>
    fixture.create(Pod, {
      metadata: { name },
      spec: { containers: [{ name, image: "app" }], volumes: [{ name, persistentVolumeClaim: { claimName: name } }] },
    });
  const runs = (name: string) => eventually(async () => expect(isReady(await fixture.get(Pod, name))).to.equal(true));

  /** The phase and the termination message of a Job's pod. */
  async function run(spec: object, where = namespace): Promise<string> {
    const name = `job-${++jobs}`;
    const template = { spec: { ...spec, restartPolicy: "Never" } };
    await fixture.create(Job, { metadata: { name, namespace: where }, spec: { backoffLimit: 0, template } });
    return eventually(async () => {
      const pod = (await fixture.list(Pod, where)).find(({ metadata }) => metadata.labels?.["job-name"] === name);
      expect(pod && isFinished(pod)).to.equal(true);
      return `${pod?.status?.phase} ${pod?.status?.containerStatuses?.[0]?.state?.terminated?.message ?? ""}`.trim();
    });
  }
  const backUp = async () => {
    const { spec } = await eventually(() => fixture.get(CronJob, "nightly", namespace));
    return run(spec?.jobTemplate.spec?.template.spec ?? {});
  };
  const restore = async (name: string, fromBackup?: string) => {
    await fixture.create(Volume, { metadata: { name, namespace }, spec: { size: "1", encrypted: true, fromBackup } });
    return eventually(async () => {
      const { status } = await fixture.get(Volume, name, namespace);
      const outcome = status?.conditions?.find(({ type }) => type === "Restore");
      expect(outcome?.status).to.equal("False");
      return outcome?.message;
    });
  };
  const backupUrl = async () => (await fixture.list(Backup, namespace))[0]?.status?.url;

  before(async function () {
    this.test?.parent?.bail(true);
    s3 = await startS3();
    s3.addBucket("claw");
    s3.addAccount("key", "secret");
    fixture = await Fixture.start(s3.endpoint);
    await fixture.clusters.bootBareCluster();
    await kubectl("apply", "--server-side", "-f", referencePath("longhorn-v1.12.0.yaml"));
  });

  after(() => Promise.all([fixture.stop(), s3.stop()]));

  afterEach(() => expect(fixture.clusters.incidents.splice(0)).to.deep.equal([]));

  it("provisions claims of a class that is not Longhorn's, and lets a test run a Job in its own way", async () => {
    await fixture.create(Claim, {
      metadata: { name: "own" },
      spec: { storageClassName: "standard", accessModes, resources },
    });
    await eventually(() => use("own"));
    await runs("own");
    fixture.clusters.writeVolume("default", "own", "text");
    const end = fixture.clusters.runJobs(/^job-/, () =>
      Promise.resolve({ succeeded: true, message: fixture.clusters.readVolume("default", "own") }),
    );
    expect(await run({ containers: [{ name: "a", image: "a" }] }, "default")).to.equal("Succeeded text");
    end();
  });

  it("calls a target available only once its keys work", async () => {
    const status = async () => (await fixture.get(BackupTarget, "default", namespace)).status;
    const stringData = {
      AWS_ACCESS_KEY_ID: "key",
      AWS_SECRET_ACCESS_KEY: "wrong",
      AWS_ENDPOINTS: "https://s3.invalid",
    };
    await fixture.create(Secret, { metadata: { name: "s3", namespace }, stringData });
    const target = stringify({ "backup-target": "s3://claw@fsn1/a/", "backup-target-credential-secret": "s3" });
    await fixture.patch(
      ConfigMap,
      "longhorn-default-resource",
      { data: { "default-resource.yaml": target } },
      namespace,
    );
    await eventually(async () =>
      expect((await status())?.conditions?.[0]?.message).to.include("SignatureDoesNotMatch"),
    );
    await fixture.patch(Secret, "s3", { stringData: { AWS_SECRET_ACCESS_KEY: "secret" } }, namespace);
    await eventually(async () => expect((await status())?.available).to.equal(true));
  });

  it("backs up attached volumes, and keeps as many backups as the job retains", async () => {
    await fixture.create(Secret, { metadata: { name: "luks" }, stringData: { CRYPTO_KEY_VALUE: "right" } });
    const stage = "csi.storage.k8s.io/node-stage-secret";
    const parameters = { encrypted: "true", [`${stage}-name`]: "luks", [`${stage}-namespace`]: "${pvc.namespace}" };
    await fixture.create(StorageClass, { metadata: { name: "sealed" }, provisioner: driver, parameters });
    for (const name of ["data", "idle"]) {
      await fixture.create(Claim, { metadata: { name }, spec: { storageClassName: "sealed", accessModes, resources } });
    }
    await use("data");
    await runs("data");
    const spec = { task: "backup", cron: "0 0 29 2 *", retain: 1, concurrency: 1, groups: ["default"] };
    await fixture.create(RecurringJob, { metadata: { name: "nightly", namespace }, spec });
    for (const text of ["first", "second"]) {
      fixture.clusters.writeVolume("default", "data", text);
      expect(await backUp()).to.equal("Succeeded");
    }

    const layout = s3
      .keys("claw")
      .map((key) => /^a\/backupstore\/volumes\/\w\w\/\w\w\/pvc-[^/]+\/([^/]+)/.exec(key)?.[1]);
    expect(layout).to.deep.equal(["backups", "blocks", "volume.cfg"]);
    expect(String(s3.read("claw", backupFiles()[0] ?? ""))).to.include('\\"pvcName\\":\\"data\\"');
    expect(
      s3
        .keys("claw")
        .map((key) => String(s3.read("claw", key)))
        .join(),
    ).not.to.include("second");
  });

  it("restores a volume under a lock, and mounts it only with its key", async () => {
    s3.writes.length = 0;
    expect(await restore("copy", await backupUrl())).to.equal("");
    expect(s3.writes.map(({ op, key }) => `${op} ${key.slice(-4)}`)).to.deep.equal(["put .lck", "delete .lck"]);

    await fixture.create(Secret, { metadata: { name: "kit" }, stringData: { CRYPTO_KEY_VALUE: "wrong" } });
    const csi = { driver, volumeHandle: "copy", nodeStageSecretRef: { name: "kit", namespace: "default" } };
    const common = { accessModes, storageClassName: "sealed" };
    await fixture.create(PersistentVolume, {
      metadata: { name: "copy" },
      spec: { ...common, capacity: resources.requests, csi },
    });
    await fixture.create(Claim, { metadata: { name: "copy" }, spec: { ...common, volumeName: "copy", resources } });
    await use("copy");
    await eventually(async () => expect((await fixture.get(Pod, "copy")).status?.message).to.include("passphrase"));
    await fixture.patch(Secret, "kit", { stringData: { CRYPTO_KEY_VALUE: "right" } });
    await runs("copy");
    expect(fixture.clusters.readVolume("default", "copy")).to.equal("second");
  });

  it("fails a restore whose block or Backup is missing", async () => {
    s3.remove("claw", s3.keys("claw").find((key) => key.endsWith(".blk")) ?? "");
    expect(await restore("holed", await backupUrl())).to.include("NoSuchKey");
    expect(await restore("early", "s3://claw@fsn1/a/?backup=b&volume=v")).to.include("no Backup b");
  });

  it("uninstalls only with the rights and the confirmation, and leaves the bucket alone", async () => {
    const containers = [{ name: "a", image: "a", command: ["longhorn-manager", "uninstall", "--force"] }];
    expect(await run({ containers })).to.match(/^Failed .* cannot get customresourcedefinitions/);
    const manifest = referencePath("longhorn-uninstall-v1.12.0.yaml");
    await kubectl("apply", "-f", manifest);
    await kubectl("delete", "job", "longhorn-uninstall", "-n", namespace);
    const uninstall = () => run({ containers, serviceAccountName: "longhorn-uninstall-service-account" });
    expect(await uninstall()).to.include("deleting-confirmation-flag");

    await fixture.patch(Setting, "deleting-confirmation-flag", { value: "true" }, namespace);
    expect(await uninstall()).to.equal("Succeeded");
    const kinds = ["volumes", "nodes", "replicas", "backups", "backuptargets"].map((name) => `${name}.longhorn.io`);
    await kubectl("delete", "crd", ...kinds, "--timeout=30s");
    expect(backupFiles()).to.have.length(1);
  });

  it("saves etcd snapshots as a server's config says", async () => {
    const config = { "etcd-s3": true, "etcd-s3-config-secret": "etcd-s3" };
    await fixture.addNode("cp", { role: "founder", config });
    await fixture.nodesAreReady("cp");
    const options = {
      endpoint: "s3.invalid",
      bucket: "claw",
      folder: "a/etcd",
      "access-key": "key",
      "secret-key": "secret",
    };
    const stringData = Object.fromEntries(Object.entries(options).map(([key, value]) => [`etcd-s3-${key}`, value]));
    await fixture.create(Secret, { metadata: { name: "etcd-s3", namespace: "kube-system" }, stringData });
    const container = {
      name: "a",
      image: "a",
      command: ["chroot", "/host", "k3s", "etcd-snapshot", "save"],
      securityContext: { privileged: true },
      volumeMounts: [{ name: "host", mountPath: "/host" }],
    };
    const pod = { hostPID: true, containers: [container], volumes: [{ name: "host", hostPath: { path: "/" } }] };
    expect(await run(pod, "kube-system")).to.match(/^Succeeded/);
    expect(s3.keys("claw", "a/etcd/on-demand-cp-")).to.have.length(1);
    s3.removeAccount("key");
    expect(await run(pod, "kube-system")).to.match(/^Failed .*InvalidAccessKeyId/);
  });
});
