import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { expect } from "chai";
import { fetchAll } from "../../tools/test-data/fetch";
import type { PublicFile } from "../../tools/test-data/files";
import { isolated } from "../sandbox/tools/support";

describe("fetching the tests' reference data", () => {
  const inTemp = isolated();
  let server: Server;
  let asked: string[];
  let said: string[];

  before(async () => {
    server = createServer(({ url = "" }, reply) => {
      asked.push(url);
      reply.writeHead(url === "/gone" ? 404 : 200).end("head and tail");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
  });
  after(() => server.close().closeAllConnections());
  beforeEach(() => ([asked, said] = [[], []]));

  const file = (name: string, content: string, lastBytes?: number): PublicFile => ({
    name,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${name}`,
    sha256: createHash("sha256").update(content).digest("hex"),
    lastBytes,
  });
  const fetched = (...files: PublicFile[]) => fetchAll(files, inTemp(), (line) => said.push(line));

  it("writes each file or its end, and asks again only for one that has changed", async () => {
    const files = [file("a/whole", "head and tail"), file("end", "tail", 4)];
    expect(await fetched(...files)).to.equal(true);
    writeFileSync(inTemp("end"), "edited");
    expect(await fetched(...files)).to.equal(true);
    expect(asked).to.deep.equal(["/a/whole", "/end", "/end"]);
    expect(files.map(({ name }) => readFileSync(inTemp(name), "utf8"))).to.deep.equal(["head and tail", "tail"]);
  });

  it("keeps nothing with another checksum, says what failed, and goes on", async () => {
    expect(await fetched(file("other", "x"), file("gone", "x"), file("good", "head and tail"))).to.equal(false);
    expect(said.join("\n")).to.match(
      /^other could not .*\/other: its SHA-256 is .*\ngone .*HTTP 404\ngood is fetched$/,
    );
    expect(readdirSync(inTemp())).to.deep.equal(["good"]);
  });
});
