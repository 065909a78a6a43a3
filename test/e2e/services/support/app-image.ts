/** ClawManager's image, which is nginx:alpine with dumb-init, around a stand-in for its server. */
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import path from "node:path";
import { Image, which } from "./container";

/** As the real one, it dials MySQL once, listens when it has migrated, and stops cleanly only on SIGTERM or SIGINT. */
const SERVER = `
const fs = require("node:fs");
const net = require("node:net");
const { BEHAVIOUR = "serves", DB_HOST, DB_PORT, EVENTS, SERVER_ADDRESS } = process.env;
const note = (event) => fs.appendFileSync(EVENTS, event + "\\n");
const end = (event, code) => (note(event), process.exit(code));
process.on("SIGQUIT", () => end("quit", 131));
process.on("SIGTERM", () => (BEHAVIOUR === "hangs" ? note("asked to stop") : end("asked to stop", 0)));
const database = net.connect(Number(DB_PORT), DB_HOST).on("error", () => end("refused", 1));
database.on("connect", () => setTimeout(() => {
  if (BEHAVIOUR.startsWith("exits")) end("failed", Number(BEHAVIOUR.at(-1)));
  const [host, port] = SERVER_ADDRESS.split(":");
  note("migrated");
  net.createServer().listen(Number(port), host);
}, 500));
`;

export class AppImage extends Image {
  readonly eventsFile = path.join(this.root, "events");

  constructor() {
    super(["dumb-init"]);
    const server = path.join(this.root, "server.js");
    writeFileSync(server, SERVER);
    writeFileSync(this.eventsFile, "");
    for (const applet of ["sh", "grep", "nc", "true"]) this.add(applet, `exec "${which("busybox")}" ${applet} "$@"`);
    this.add("clawreef-server", `exec "${process.execPath}" "${server}"`);
  }

  /** What has happened to the server, over all its starts. */
  events(): string[] {
    return readFileSync(this.eventsFile, "utf8").split("\n").filter(Boolean);
  }
}

/** A port that takes connections, as MySQL's does once the pod is admitted. */
export async function listenOn(port: number) {
  const server = createServer((socket) => socket.on("error", () => undefined).unref()).listen(port, "127.0.0.1");
  await once(server.unref(), "listening");
  return server;
}
