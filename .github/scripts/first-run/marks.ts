/** Data that must outlive the roll and come back with the restore. */
import { connectTo } from "../../../cli/verify/cluster";
import { isReady, nameOf } from "../../../plan/kubernetes/objects";
import { NAMESPACE, PODS, WORKSPACES } from "../../../plan/names/clawmanager";

const sql = (statements: string) =>
  `MYSQL_PWD="$MYSQL_PASSWORD" mysql -h 127.0.0.1 -u "$MYSQL_USER" -N -e "${statements}" "$MYSQL_DATABASE"`;
const FILE = `${WORKSPACES.mountPath}/.first-run`;

const PLACES = [
  {
    name: "the database",
    app: PODS.mysql,
    write: sql("CREATE TABLE first_run (id CHAR(20) PRIMARY KEY); INSERT INTO first_run VALUES ('$1')"),
    read: sql("SELECT id FROM first_run"),
  },
  // A backup has only what has reached the disk.
  { name: "the shared volume", app: PODS.app, write: `echo "$1" | dd of=${FILE} conv=fsync`, read: `cat ${FILE}` },
];

export async function useMarks(kubeconfig: string, use: "write" | "read", id: string, signal: AbortSignal) {
  const { kube, exec } = await connectTo(kubeconfig);
  for (const place of PLACES) {
    const { items } = await kube.core.listNamespacedPod({ namespace: NAMESPACE, labelSelector: `app=${place.app}` });
    const pod = items.find((one) => isReady(one) && !one.metadata?.deletionTimestamp);
    if (!pod) throw new Error(`There is no ready pod of ${place.app}.`);
    const where = { namespace: NAMESPACE, pod: nameOf(pod), container: pod.spec?.containers[0]?.name ?? "" };
    const said = (await exec(where, ["sh", "-c", place[use], "mark", id], signal)).trim();
    if (use === "read" && said !== id) throw new Error(`What was written to ${place.name} has come back as "${said}".`);
  }
}
