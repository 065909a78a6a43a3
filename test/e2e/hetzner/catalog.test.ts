import { expect } from "chai";
import { simulators } from "../../sandbox/hetzner/api";
import { withUnpublished } from "../reference";
import { violations } from "./openapi";
import { readReference } from "./reference";

/** Amounts as numbers, and without the traffic allowances, which the simulator rounds off. */
const comparable = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value), (key, item: unknown) => {
    if (key === "included_traffic") return undefined;
    return key === "net" || key === "gross" ? Number(item) : item;
  });

describe("the simulator's catalog", () => {
  const start = simulators();

  for (const name of ["locations", "images", "server_types", "load_balancer_types", "pricing"]) {
    withUnpublished(`hetzner/${name}.json`, () => {
      it(`has the recorded ${name}`, async () => {
        const path = `/${name}?per_page=50&architecture=x86&include_deprecated=true`;
        const answer = await (await start()).must("GET", path);
        const of = (reply: unknown) => comparable((reply as Record<string, unknown>)[name]);
        expect(of(answer)).to.eql(of(readReference(name)));
        expect(violations([{ method: "GET", path, status: answer.status, reply: answer }])).to.eql([]);
      });
    });
  }
});

describe("the check against the specification", () => {
  it("notices a wrong path, request, status and reply", () => {
    const wrong = violations([
      { method: "GET", path: "/nodes", status: 200 },
      { method: "POST", path: "/placement_groups", body: { name: "a" }, status: 200 },
      { method: "GET", path: "/ssh_keys/1", status: 200, reply: {} },
    ]);
    expect(wrong).to.eql([
      "GET /nodes is not in the specification",
      "POST /placement_groups request  must have required property 'type'",
      "POST /placement_groups has no status 200",
      "GET /ssh_keys/{id} reply  must have required property 'ssh_key'",
    ]);
  });
});
