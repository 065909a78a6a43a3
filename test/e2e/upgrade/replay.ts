/** Previews today's program over a recording. Its cluster is not there, which a preview must bear anyway. */
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { expect } from "chai";
import { reserveAddresses } from "../../../sandbox/hetzner/core/addresses";
import { startSandbox, type Sandbox } from "../../../sandbox/sandbox";
import { FIXTURES } from "../../support/fixtures";
import { STACK_FILE, textOf, type Recording } from "./recording";

export interface Step {
  op: string;
  urn: string;
}

/** Answers for the recorded objects, and leaves the rest, such as the catalog, to the sandbox's empty project. */
async function serve(recorded: Recording["hetzner"], endpoint: string): Promise<Server> {
  const server = createServer((asked, reply) => {
    const url = new URL(asked.url ?? "", endpoint);
    const [, , kind = "", id, more] = url.pathname.split("/");
    const terms = url.searchParams.get("label_selector")?.split(",") ?? [];
    const all = recorded[kind]?.filter(({ labels }) =>
      terms
        .map((term) => term.split(/==?/))
        .every(([key = "", value]) => key in labels && labels[key] === (value ?? labels[key])),
    );
    const one = all?.find((item) => [String(item.id), item.name].includes(id ?? ""));
    if (asked.method === "GET" && all && !more && (one || !id)) {
      const body = one ? { [kind.slice(0, -1)]: one } : { [kind]: all, meta: { pagination: { next_page: null } } };
      reply.setHeader("Content-Type", "application/json").end(JSON.stringify(body));
    } else {
      const { method, headers } = asked;
      asked.pipe(
        request(url, { method, headers }, (answer) =>
          answer.pipe(reply.writeHead(answer.statusCode ?? 502, answer.headers)),
        ),
      );
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

async function pulumi(sandbox: Sandbox, args: string[], env?: NodeJS.ProcessEnv): Promise<string> {
  const { code, stdout, stderr } = await sandbox.run("pulumi", [...args, "--non-interactive"], { env });
  const diagnostics = stdout.slice(stdout.lastIndexOf('"diagnostics"')).slice(0, 4000);
  expect(code, `pulumi ${args.join(" ")}\n${diagnostics}${stderr}`).to.equal(0);
  return stdout;
}

async function restore(sandbox: Sandbox, { version, deployment }: Recording["state"]): Promise<void> {
  const empty = JSON.parse(await pulumi(sandbox, ["stack", "export"])) as Recording["state"];
  // Protection would end the preview at the first loss, and hide the others.
  const resources = deployment.resources.map((resource) => ({ ...resource, protect: undefined }));
  const file = path.join(sandbox.dir, "..", "state.json");
  writeFileSync(file, JSON.stringify({ version, deployment: { ...empty.deployment, resources } }));
  await pulumi(sandbox, ["stack", "import", "--file", file]);
}

/** @param alter changes the recording's JSON text first */
export async function previewOver(dir: string, alter = (text: string) => text): Promise<Step[]> {
  const sandbox = await startSandbox({
    settings: FIXTURES,
    stackFile: path.join(dir, STACK_FILE),
    log: () => undefined,
  });
  // The recorded addresses may be another sandbox's by now, so they move to a block in which nothing listens.
  const block = await reserveAddresses();
  const moved = new Map<string, string>();
  const text = textOf(dir).replace(/\b127\.(6[4-9]|[7-9]\d|\d{3})\.\d+\.\d+\b/g, (old) => {
    if (!moved.has(old)) moved.set(old, block.ipv4(new Set(moved.values())));
    return moved.get(old) ?? old;
  });
  let api: Server | undefined;
  try {
    const { state, hetzner } = JSON.parse(alter(text)) as Recording;
    api = await serve(hetzner, sandbox.hetzner.endpoint);
    await restore(sandbox, state);
    const env = { HCLOUD_ENDPOINT: `http://127.0.0.1:${(api.address() as AddressInfo).port}/v1` };
    const { steps } = JSON.parse(await pulumi(sandbox, ["preview", "--json", "--show-sames"], env)) as {
      steps: Step[];
    };
    return steps.map(({ op, urn }) => ({ op, urn }));
  } finally {
    api?.close();
    block.release();
    await sandbox.stop();
  }
}
