import { expect } from "chai";
import type { Declared } from "../../../cli/render/declare";
import { declaredBy, ofKind } from "../../support/stack";
import { AppImage, listenOn } from "./support/app-image";
import { Container } from "./support/container";
import { containerOf } from "./support/kubelet";
import { freePort } from "./support/servers";

describe("the containers that run ClawManager's image", () => {
  let declared: Declared[];
  let image: AppImage;
  let databasePort: number;

  before(async () => {
    declared = await declaredBy();
  });
  beforeEach(async () => {
    image = new AppImage();
    databasePort = await freePort();
  });

  async function placed(workload: string, name: string, BEHAVIOUR = "serves"): Promise<Container> {
    // The image's own entry point and command, with the server in place of the script that starts it.
    const { command = ["dumb-init", "--", "/app/start.sh"], ...rest } = containerOf(declared, workload, name);
    const container = {
      ...rest,
      command: command.map((word) => word.replace(/^\/app\/start\.sh$/, "clawreef-server")),
    };
    const env = {
      SERVER_ADDRESS: `127.0.0.1:${await freePort()}`,
      DB_HOST: "127.0.0.1",
      DB_PORT: String(databasePort),
      EVENTS: image.eventsFile,
      BEHAVIOUR,
    };
    return new Container(container, image, { env });
  }
  const migrate = (behaviour?: string) => placed("clawmanager-bootstrap", "migrate", behaviour);
  const app = () => placed("clawmanager-app", "clawmanager-app");

  /** Refuses connections until the container has tried, as a network policy does with a pod that it does not know yet. */
  async function startBeforeAdmitted(container: Container) {
    const running = container.start();
    await running.until(
      "it had tried",
      () => image.events().length > 0 || /^sleep[^]*^nc /m.test(image.commandLines()),
    );
    await listenOn(databasePort);
    return running;
  }

  describe("the migration", () => {
    it("listens only on loopback, since admin123 works meanwhile", () => {
      const { env } = new Container(containerOf(declared, "clawmanager-bootstrap", "migrate"), image);
      expect(env.SERVER_ADDRESS).to.match(/^127\.0\.0\.1:\d+$/);
    });

    it("seeks the leader's lease in a namespace that does not exist, where no right lets it take one", () => {
      const { env } = new Container(containerOf(declared, "clawmanager-bootstrap", "migrate"), image);
      const namespaces = ofKind(declared, "Namespace").map(({ inputs }) => (inputs.metadata as { name: string }).name);
      // The server's defaults. Without an election, it leads at once.
      const { POD_NAMESPACE = "clawmanager-system", CLAWMANAGER_LEADER_ELECTION = "true" } = env;
      expect([...namespaces, "default", "kube-system", ""]).not.to.include(POD_NAMESPACE);
      expect(CLAWMANAGER_LEADER_ELECTION).to.equal("true");
    });

    it("waits until MySQL admits it and the server listens, then stops the server", async () => {
      const running = await startBeforeAdmitted(await migrate());
      expect(await running.exited, running.log()).to.equal(0);
      expect(image.events()).to.deep.equal(["migrated", "asked to stop"]);
    });

    it("ends although the server does not stop when asked", async () => {
      await listenOn(databasePort);
      expect(await (await migrate("hangs")).run()).to.include({ code: 0, stdout: "The database is migrated\n" });
    });

    for (const behaviour of ["exits with 0", "exits with 1"]) {
      it(`fails, and is not repeated, when the server ${behaviour} before it listens`, async () => {
        await listenOn(databasePort);
        const { code, stderr } = await (await migrate(behaviour)).run();
        expect(code).to.equal(1);
        expect(stderr).to.include("stopped before its migrations were done");
        expect(image.events()).to.deep.equal(["failed"]);
      });
    }

    it("gives up, and says why, when MySQL stays closed", async () => {
      image.add("sleep", "");
      const { code, stderr } = await (await migrate()).run();
      expect(code).to.equal(1);
      expect(stderr).to.include(`MySQL at 127.0.0.1:${databasePort}`).and.include("refused");
      expect(image.events()).to.deep.equal([]);
    });
  });

  describe("the app", () => {
    it("starts its server once, when MySQL admits it", async () => {
      const running = await startBeforeAdmitted(await app());
      await running.until("the server had started", () => image.events().length > 0);
      expect(image.events()).to.deep.equal(["migrated"]);
      await running.end("SIGTERM");
    });

    it("stops cleanly on SIGQUIT, which the image inherits from nginx as its stop signal", async () => {
      await listenOn(databasePort);
      const running = (await app()).start();
      await running.until("the server had started", () => image.events().length > 0);
      expect(await running.end("SIGQUIT")).to.equal(0);
      expect(image.events()).to.deep.equal(["migrated", "asked to stop"]);
    });
  });
});
