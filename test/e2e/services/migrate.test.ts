import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import type { Declared } from "../../../cli/declare";
import { declaredBy } from "../../support/stack";
import { Container, Image, which } from "./support/container";
import { containerOf } from "./support/kubelet";
import { freePort } from "./support/servers";

/** Stands in for ClawManager's server. */
const SERVER = `
const fs = require("node:fs");
const { BEHAVIOUR, EVENTS, SERVER_ADDRESS } = process.env;
const note = (event) => fs.appendFileSync(EVENTS, event + "\\n");
process.on("SIGTERM", () => {
  note("asked to stop");
  if (BEHAVIOUR !== "hangs") process.exit(0);
});
setTimeout(() => {
  if (BEHAVIOUR.startsWith("exits")) process.exit(Number(BEHAVIOUR.at(-1)));
  note("migrated");
  const [host, port] = SERVER_ADDRESS.split(":");
  require("node:net").createServer().listen(Number(port), host);
}, 500);
`;

for (const shell of ["dash", "bash"]) {
  describe(`the bootstrap Job's migrate container, with ${shell} as sh`, () => {
    let declared: Declared[];
    before(async () => {
      declared = await declaredBy();
    });

    async function migrate(behaviour: "serves" | "hangs" | "exits with 0" | "exits with 1") {
      const image = new Image(["grep"]);
      const [server, events] = [path.join(image.root, "server.js"), path.join(image.root, "events")];
      writeFileSync(server, SERVER);
      writeFileSync(events, "");
      image.add("sh", `exec "${which(shell)}" "$@"`);
      image.add("clawreef-server", `exec "${process.execPath}" "${server}"`);
      const container = containerOf(declared, "clawmanager-bootstrap", "migrate");
      const address = new Container(container, image).env.SERVER_ADDRESS ?? "";
      expect(address, "admin123 works while it listens").to.match(/^127\.0\.0\.1:\d+$/);
      const env = {
        SERVER_ADDRESS: address.replace(/\d+$/, String(await freePort())),
        BEHAVIOUR: behaviour,
        EVENTS: events,
      };
      const output = await new Container(container, image, { env }).run(AbortSignal.timeout(60_000));
      return { ...output, events: readFileSync(events, "utf8") };
    }

    it("waits for a port that opens late, then stops the server", async () => {
      expect(await migrate("serves")).to.include({ code: 0, events: "migrated\nasked to stop\n" });
    });

    it("ends although the server does not stop when asked", async () => {
      expect(await migrate("hangs")).to.include({ code: 0, stdout: "The database is migrated\n" });
    });

    for (const behaviour of ["exits with 0", "exits with 1"] as const) {
      it(`fails when the server ${behaviour} before it listens`, async () => {
        const { code, stderr } = await migrate(behaviour);
        expect(code).to.equal(1);
        expect(stderr).to.include("stopped before its migrations were done");
      });
    }
  });
}
