import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import type { CoreV1Event, V1PersistentVolumeClaim } from "@kubernetes/client-node";
import { expect } from "chai";
import { APP, changedKeys, eventually, UP, useStack } from "./harness";

const NAMESPACE = "clawfleet-csi";
const SECOND_TOKEN = "Second".padEnd(64, "2");

describe("a stack with Hetzner's CSI driver", () => {
  const stack = useStack("dev", (first) => first.up({ csi: { volumes: ["mysql", "redis"] } }), { smallLonghorn: true });

  const volumes = () => [...stack().hetzner.project.volumes.values()];
  const volumeOf = (claim: string) => volumes().find(({ labels }) => labels["pvc-name"] === claim);
  const applying = (name: string, object: object) => ["apply", "-f", stack().file(name, object)];

  const claim = (namespace: string) => ({
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "extra", namespace },
    spec: {
      storageClassName: "hcloud-volumes",
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: "1Gi" } },
    },
  });

  /** An `up` during which Hetzner also accepts SECOND_TOKEN, as if it were revoked straight afterwards. */
  async function upWithSecondToken(): Promise<void> {
    const { endpoint, token } = stack().hetzner;
    const relay = createServer((incoming, reply) => {
      const { method, url = "", headers } = incoming;
      const options = {
        method,
        headers: { ...headers, authorization: headers.authorization?.replace(SECOND_TOKEN, token) },
      };
      const onward = request(new URL(url, endpoint), options, (answer) =>
        answer.pipe(reply.writeHead(answer.statusCode ?? 502, answer.headers)),
      );
      incoming.pipe(onward);
    }).listen(0, "127.0.0.1");
    await once(relay, "listening");
    await stack().pulumi(["config", "set", "--secret", "--path", "csi.token", SECOND_TOKEN]);
    const env = { HCLOUD_ENDPOINT: `http://127.0.0.1:${(relay.address() as AddressInfo).port}/v1` };
    await stack()
      .pulumi(UP, { env })
      .finally(() => relay.close().closeAllConnections());
  }

  it("gives the listed claims a Hetzner Volume on their pod's server, and the rest to Longhorn", async () => {
    await stack().expectFleet({ control: 1 });
    const claims = await stack().list<V1PersistentVolumeClaim>("persistentvolumeclaims", APP);
    expect(Object.fromEntries(claims.map(({ metadata, spec }) => [metadata?.name, spec?.storageClassName]))).to.eql({
      "mysql-data": "hcloud-volumes",
      "platform-redis-data": "hcloud-volumes",
      "redis-data": "longhorn",
      "minio-data": "longhorn",
      "clawmanager-workspaces": "longhorn-rwx",
    });
    const expected = [10, "hel1", stack().server("control-1").id, "clawfleet-dev"];
    await eventually(() =>
      expect(volumes().map((one) => [one.size, one.location.name, one.server, one.labels["clawfleet/cluster"]])).to.eql(
        [expected, expected],
      ),
    );
    const { items } = (await stack().outputs()).monthlyCost;
    expect(items.filter(({ item }) => item.includes("Volume")).map(({ quantity }) => quantity)).to.eql([10, 10]);
  });

  it("shows no changes, even after a refresh", async () => {
    await stack().pulumi([...UP, "--refresh", "--expect-no-changes"]);
  });

  it("keeps the class from users' instances, and Secrets from the driver", async () => {
    const { stderr } = await stack().sandbox.run("kubectl", applying("user", claim("clawmanager-user-1")));
    expect(stderr).to.include("is not for users' instances");
    const as = `--as=system:serviceaccount:${NAMESPACE}:hcloud-csi-controller`;
    const may = async (...what: string[]) =>
      (await stack().sandbox.run("kubectl", ["auth", "can-i", as, "-A", ...what])).stdout.trim();
    expect([await may("create", "persistentvolumes"), await may("get", "secrets")]).to.eql(["yes", "no"]);
  });

  it("refuses a token that may only read, before the driver gets it", async () => {
    const stored = () => stack().kubectl("get", "secret", "hcloud", "-n", NAMESPACE, "-o", "jsonpath={.data.token}");
    const before = await stored();
    const text = await stack().upFails({ "csi.token": stack().hetzner.readOnlyToken });
    expect(text).to.include("csi.token cannot be used: it may only read");
    expect(await stored()).to.equal(before);
  });

  it("restarts only the controller for a new token, and provisions nothing once Hetzner refuses it", async () => {
    const before = await stack().revisions();
    await upWithSecondToken();
    expect(changedKeys(before, await stack().revisions())).to.eql(["hcloud-csi-controller"]);
    const shown = (await stack().pulumi(["stack", "export"])) + stack().log;
    for (const token of [SECOND_TOKEN, stack().hetzner.token]) expect(shown.includes(token)).to.equal(false);

    const spec = {
      containers: [{ name: "user", image: "example.invalid/user:1" }],
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "extra" } }],
    };
    const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "user", namespace: "default" }, spec };
    await stack().kubectl(...applying("extra", { apiVersion: "v1", kind: "List", items: [claim("default"), pod] }));
    await eventually(async () => {
      const events = await stack().list<CoreV1Event>("events", "default");
      expect(events.find(({ reason }) => reason === "ProvisioningFailed")?.message).to.include("unauthorized");
    });
    expect(volumeOf("extra")).to.equal(undefined);
  });

  it("catches up with a good token, and grows a volume", async () => {
    await stack().up({ "csi.token": undefined, "storage.volumes.mysql": "12Gi" });
    await eventually(() => expect([volumeOf("extra")?.size, volumeOf("mysql-data")?.size]).to.eql([10, 12]));
    expect(stack().cluster.incidents).to.eql([]);
  });

  it("deletes its volumes at destroy with the cluster dead, and names the one that is protected", async () => {
    const { id, name } = volumeOf("extra") ?? expect.fail("there is no volume");
    await stack().byHand("POST", `/volumes/${id}/actions/change_protection`, { delete: true });
    const labels = { "managed-by": "csi-driver", "clawfleet/cluster": "another" };
    await stack().byHand("POST", "/volumes", { name: "neighbour", size: 10, location: "hel1", labels });
    stack().cluster.takeApiDown();
    await stack().destroy();
    expect(stack().hetzner.inventory()).to.have.members([`volume ${name}`, "volume neighbour"]);
    expect(stack().log).to.include(`they stay and still bill: ${name} (10 GB, claim extra)`);
  });
});
