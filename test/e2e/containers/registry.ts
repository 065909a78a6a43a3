/** A real registry on loopback, and images for it. */
import { cpSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { assemble } from "../../../sandbox/containers/images/assemble";
import { blobFile } from "../../../sandbox/containers/images/image";
import { installSkopeo } from "../../../sandbox/containers/images/pull";
import { RECIPES, type Role } from "../../../sandbox/containers/images/recipes";
import { acquireNodeTools } from "../../../sandbox/containers/tools";
import { capture, startProcess } from "../../../sandbox/system/process";
import { debianPackages } from "../../../sandbox/tools/debian";
import { freePort, scratchDirectory, until } from "../services/support/servers";

export const quiet = (): void => undefined;

/** Has skopeo write an assembled image to `destination`, with a file `/origin` that tells it from all others. */
export async function publish(role: Role, origin: string, destination: string): Promise<void> {
  const recipe = await RECIPES[role](await acquireNodeTools(quiet), quiet);
  const { blobs, digest } = await assemble({ ...recipe, files: { ...recipe.files, "/origin": origin } });
  const layout = scratchDirectory();
  mkdirSync(path.join(layout, "blobs"));
  cpSync(blobs, path.join(layout, "blobs/sha256"), { recursive: true });
  const file = blobFile(blobs, digest);
  const { mediaType } = JSON.parse(readFileSync(file, "utf8")) as { mediaType: string };
  const index = { schemaVersion: 2, manifests: [{ mediaType, digest, size: statSync(file).size }] };
  writeFileSync(path.join(layout, "index.json"), JSON.stringify(index));

  const { skopeo, env } = await installSkopeo(quiet);
  const args = ["--insecure-policy", "copy", "--dest-tls-verify=false", `oci:${layout}`, destination];
  const { code, stderr } = await capture(skopeo, args, { env });
  expect(code, stderr).to.equal(0);
}

export async function startRegistry(): Promise<{ host: string; stop: () => Promise<void> }> {
  const root = await debianPackages("registry", ["docker-registry"], quiet);
  const [dir, host] = [scratchDirectory(), `127.0.0.1:${await freePort()}`];
  const config = path.join(dir, "config.yml");
  writeFileSync(config, JSON.stringify({ version: "0.1", storage: { inmemory: {} }, http: { addr: host } }));
  const logFile = path.join(dir, "log");
  const server = startProcess(path.join(root, "usr/bin/docker-registry"), ["serve", config], { logFile });
  await until("the registry answers", () => fetch(`http://${host}/v2/`).then(Boolean, () => false));
  return { host, stop: () => server.stop() };
}
