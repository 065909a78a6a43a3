/** The files of other projects that the end-to-end tests compare with. None of them is part of this project. */
import { existsSync } from "node:fs";
import path from "node:path";
import { cacheDir } from "../../config/environment/cache";

export interface PublicFile {
  /** Its path below the data's directory. */
  name: string;
  url: string;
  sha256: string;
  /** For a file that is only the end of what the URL holds. */
  lastBytes?: number;
}

/** A team's own copy, which may also have the files that are not public, is found beside the checkout. */
export function dataDir(): string {
  const beside = path.join(__dirname, "../../../shared/reference");
  return path.resolve(process.env.CLAWFLEET_REFERENCE || (existsSync(beside) ? beside : `${cacheDir()}/reference`));
}

const github = (repository: string, revision: string, file: string): string =>
  `https://raw.githubusercontent.com/${repository}/${revision}/${file}`;

export const PUBLIC_FILES: PublicFile[] = [
  {
    name: "clawmanager.yaml",
    url: github(
      "Yuan-lab-LLM/ClawManager",
      "97bfbb5cf3f1721ce6174447114024e094984add",
      "deployments/k3s/cluster/clawmanager.yaml",
    ),
    // A copy of Longhorn's manifest comes first.
    lastBytes: 52_882,
    sha256: "46ba59f29899ef86b8236e83ac015fc2a140bb39228a0f6c22f61aee92c20b1f",
  },
  {
    name: "longhorn-v1.12.0.yaml",
    url: github("longhorn/longhorn", "v1.12.0", "deploy/longhorn.yaml"),
    sha256: "7923a570a6b59f8f4e3933ddac2352969d4ddb32fe180192cd2a49b02c81fa86",
  },
  {
    name: "longhorn-v1.12.1.yaml",
    url: github("longhorn/longhorn", "v1.12.1", "deploy/longhorn.yaml"),
    sha256: "41648963af867ac1d0c85755fb53cf61cacd57c9bb22e1942e3fb0439eeb04fd",
  },
  {
    name: "longhorn-uninstall-v1.12.0.yaml",
    url: github("longhorn/longhorn", "v1.12.0", "uninstall/uninstall.yaml"),
    sha256: "04b883d31dd1e7d8036b8f8b8464b3951e5ad709e560509328d9ccb9208ee685",
  },
  {
    name: "addons/cert-manager.io_certificates.yaml",
    url: github("cert-manager/cert-manager", "v1.21.1", "deploy/crds/cert-manager.io_certificates.yaml"),
    sha256: "7ad91029c00ec959d54215b19d3b1a9b7e0247eaa60f987151c2b70d8661f8af",
  },
  {
    name: "addons/cert-manager.io_clusterissuers.yaml",
    url: github("cert-manager/cert-manager", "v1.21.1", "deploy/crds/cert-manager.io_clusterissuers.yaml"),
    sha256: "30008001b78aafb8e110af61359561104b5fafc3a4dc6ac0013245d0ee3fe4ca",
  },
  {
    name: "addons/helm.cattle.io_helmcharts.yaml",
    url: github("k3s-io/helm-controller", "v0.17.7", "pkg/crds/yaml/generated/helm.cattle.io_helmcharts.yaml"),
    sha256: "7027751a0e57272a24efe0cda3c9f4579d38bd3a9f1f79b97437ae16e849d62b",
  },
  {
    name: "hetzner/openapi.json",
    url: github("MaximilianKoestler/hcloud-openapi", "5f93a6da71d38a8290f6e7542978a274187268ef", "openapi/hcloud.json"),
    sha256: "e1d3211ede6d6b1d900f5d18cc3bbf4469d2993d6a92a239bdbf1e26114c0a34",
  },
];
