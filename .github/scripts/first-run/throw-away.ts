/** The real stack, bucket and Hetzner project behind the first run's steps. */
import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { readDeployed } from "../../../cli/backup/stack";
import { costIn } from "../../../cli/report/outputs";
import { runPreview } from "../../../cli/report/source";
import { readOutputs, stackOutputs } from "../../../cli/shared/outputs";
import { pulumi } from "../../../cli/shared/pulumi";
import { readSections } from "../../../cli/shared/stack-config";
import { hetznerAccess } from "../../../config/environment/hetzner";
import { parseConfig } from "../../../config/parse";
import { endpointFromHere, type Bucket } from "../../../config/schema/s3";
import { BucketClient, inParallel } from "../../../operations/backups/bucket";
import { encryptKit } from "../../../operations/backups/kit";
import { HetznerApi } from "../../../operations/hetzner/api";
import { LABELS } from "../../../plan/names/labels";
import { capture } from "../../../sandbox/system/process";
import { upInWorkflow } from "../up";
import { useMarks } from "./marks";
import type { ThrowAway } from "./steps";

const BUCKET_VARIABLES = {
  endpoint: "BUCKET_ENDPOINT",
  bucket: "BUCKET_NAME",
  accessKey: "BUCKET_ACCESS_KEY",
  secretKey: "BUCKET_SECRET_KEY",
};
const COLLECTIONS = ["servers", "load_balancers", "volumes", "networks", "firewalls", "placement_groups", "ssh_keys"];

function requireAll(env: NodeJS.ProcessEnv, names: string[]): void {
  const missing = names.filter((name) => !env[name]?.trim());
  if (missing.length > 0) throw new Error(`Set ${missing.join(", ")}; see docs/what-has-run.md#make-a-first-real-run.`);
}

/** From the environment, or else from the selected stack, of which nothing else is read and nothing is changed. */
async function bucketIn(env: NodeJS.ProcessEnv): Promise<Bucket> {
  const names = Object.values(BUCKET_VARIABLES);
  const selected = names.some((name) => name in env) ? undefined : (await readSections(undefined, "backups")).backups;
  if (selected) return selected;
  requireAll(env, names);
  const backups = Object.fromEntries(Object.entries(BUCKET_VARIABLES).map(([key, name]) => [key, env[name]]));
  return parseConfig({ name: "any", backups: { ...backups, region: env.BUCKET_REGION } }).config.backups as Bucket;
}

/** The state is in the bucket, so that it outlives a runner that is cancelled or lost. */
function backendIn({ endpoint, bucket, region, accessKey, secretKey }: Bucket, folder: string): NodeJS.ProcessEnv {
  const query = new URLSearchParams({ endpoint: endpointFromHere(endpoint).origin, region, s3ForcePathStyle: "true" });
  return {
    PULUMI_BACKEND_URL: `s3://${bucket}/${folder}/state?${query.toString()}`,
    // Pulumi uploads the whole state, of some megabytes, at each of its hundreds of steps.
    PULUMI_DIY_BACKEND_GZIP: "true",
    AWS_ACCESS_KEY_ID: accessKey,
    AWS_SECRET_ACCESS_KEY: secretKey,
    AWS_SESSION_TOKEN: "",
    AWS_EC2_METADATA_DISABLED: "true",
    // Servers other than Amazon's may refuse the checksums that its SDK adds by default.
    AWS_REQUEST_CHECKSUM_CALCULATION: "when_required",
    AWS_RESPONSE_CHECKSUM_VALIDATION: "when_required",
  };
}

async function keysUnder(bucket: BucketClient, folder: string): Promise<string[]> {
  const { files, folders } = await bucket.list(folder);
  return [...files.map(({ key }) => key), ...(await inParallel(folders, (one) => keysUnder(bucket, one))).flat()];
}

/** @param env gains the way to the stack's state, so that every command that this process starts goes there */
export async function openThrowAway(id: string, env: NodeJS.ProcessEnv): Promise<ThrowAway> {
  if (!/^[a-z0-9]{1,20}$/.test(id))
    throw new Error(`The id is "${id}", but must be up to 20 small letters and digits.`);
  requireAll(env, ["HCLOUD_TOKEN", "PULUMI_CONFIG_PASSPHRASE"]);
  const [name, folder, settings] = [`first-run-${id}`, `clawfleet-first-run/${id}`, await bucketIn(env)];
  const bucket = await BucketClient.open(settings);
  const hetzner = new HetznerApi(hetznerAccess(() => undefined));
  Object.assign(env, backendIn(settings, folder));

  // A destroy on another machine needs it. Its secrets are encrypted.
  const file = `Pulumi.${name}.yaml`;
  const saveFile = () => bucket.write(`${folder}/${file}`, readFileSync(file));
  const setSecret = (key: string, value: string) => pulumi(name, ["config", "set", "--secret", "--path", key], value);
  const marks = (use: "write" | "read") => async (signal: AbortSignal) =>
    useMarks((await readOutputs(stackOutputs.pick({ kubeconfig: true }), name)).kubeconfig, use, id, signal);

  async function configure(values: Parameters<ThrowAway["configure"]>[0]): Promise<void> {
    const pairs = Object.entries(values).flatMap(([key, value]) => ["--plaintext", `${key}=${String(value)}`]);
    if (pairs.length > 0) await pulumi(name, ["config", "set-all", "--path", ...pairs]);
    await saveFile();
  }

  return {
    id,
    folder,
    configure,
    leaveMarks: marks("write"),
    findMarks: marks("read"),
    say(text) {
      console.log(`\n==> ${text}`);
      if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, `${text}\n\n`);
    },
    async create() {
      await pulumi(name, ["stack", "init", "--no-select", "--secrets-provider", "passphrase"]);
      for (const key of ["accessKey", "secretKey"] as const) await setSecret(`backups.${key}`, settings[key]);
      const where = (["endpoint", "bucket", "region"] as const).map(
        (key) => [`backups.${key}`, settings[key]] as const,
      );
      await configure({ name, ...Object.fromEntries(where), "backups.prefix": `${folder}/backups` });
    },
    async find() {
      const saved = await bucket.read(`${folder}/${file}`);
      if (saved && !existsSync(file)) writeFileSync(file, saved);
      return saved !== undefined;
    },
    async restoreFromKit() {
      const passphrase = randomBytes(16).toString("hex");
      await setSecret("restore.kit", await encryptKit((await readDeployed(name)).recoveryKit, passphrase));
      await setSecret("restore.passphrase", passphrase);
      await saveFile();
    },
    async monthlyCost() {
      const { errors, outputs } = await runPreview(name, []);
      const cost = costIn(outputs.after);
      if (!cost || errors.length > 0) throw new Error(`The preview failed: ${errors.join("\n")}`);
      return cost;
    },
    async run([command = "", ...args], signal) {
      console.log(`\n$ ${[command, ...args].join(" ")}`);
      if (command === "pulumi" && args[0] === "up") {
        const flags = [...args.slice(1), "--stack", name];
        const { code } = await upInWorkflow(
          (all, options) => capture(command, all, { ...options, env: { ...env, ...options.env }, signal }),
          flags,
        );
        return { code, stdout: "" };
      }
      const options = { signal, onOutput: (text: string) => process.stdout.write(text) };
      return command === "pulumi"
        ? capture(command, [...args, "--non-interactive", "--stack", name], options)
        : capture("npm", ["run", "-s", command, "--", ...args, "--stack", name], options);
    },
    async leftAtHetzner() {
      const left = await inParallel(COLLECTIONS, async (collection) => {
        const all = await hetzner.list(collection, z.object({ name: z.string() }), `${LABELS.cluster}=${name}`);
        return all.map((one) => `${collection}/${one.name}`);
      });
      return left.flat();
    },
    async forget() {
      // First, so that a run that ends halfway is not taken for a stack that can be opened.
      await bucket.remove(`${folder}/${file}`);
      await inParallel(await keysUnder(bucket, folder), (key) => bucket.remove(key));
      rmSync(file, { force: true });
    },
  };
}
