import type { Log } from "../system/log";
import { condaEnvironment } from "./conda";
import { debianPackages } from "./debian";

const PACKAGES = {
  mysql: ["mysql-server=8.4.2", "mysql-client=8.4.2"],
  minio: ["minio-server=2025.01.20.14.49.07", "minio-client=2025.08.13.08.35.41"],
  redis: ["redis-server=7.4.7"],
  traefik: ["traefik=3.7.1"],
  // Debian's is newer, but cannot discover Kubernetes's pods.
  prometheus: ["prometheus=2.34.0"],
  coredns: ["coredns=1.8.4"],
};

export type ServerName = keyof typeof PACKAGES;

/** Installs conda-forge's build of a server that clawfleet deploys, and returns the directory of its programs. */
export const installServer = (name: ServerName, log?: Log): Promise<string> =>
  condaEnvironment(name, PACKAGES[name], log);

/** conda-forge has no Alertmanager, so this returns a root directory with Debian's, and with amtool. */
export const installAlertmanager = (log: Log): Promise<string> =>
  debianPackages("alertmanager", ["prometheus-alertmanager"], log);
