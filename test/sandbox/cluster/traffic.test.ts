import { expect } from "chai";
import { k3sPasses, letsIn } from "../../../sandbox/cluster/traffic";
import type { FirewallRule, HealthCheck } from "../../../sandbox/hetzner";

describe("simulated traffic", () => {
  const tcp: HealthCheck = { protocol: "tcp", port: 6443, interval: 5, timeout: 3, retries: 2 };
  const http = (path: string, edits: object = {}): HealthCheck => {
    const defaults = { domain: null, response: "", status_codes: ["2??", "3??"], tls: true };
    return { ...tcp, protocol: "http", http: { ...defaults, path, ...edits } };
  };

  it("passes only the health checks that k3s would", () => {
    const passing = [tcp, http("/ping"), http("/cacerts"), http("/readyz", { status_codes: ["401"] })];
    const failing = [
      { ...tcp, port: 443 },
      http("/readyz"),
      http("/ping", { tls: false }),
      http("/ping", { response: "ok" }),
    ];
    expect(passing.filter((check) => !k3sPasses(check))).to.deep.equal([]);
    expect(failing.filter(k3sPasses)).to.deep.equal([]);
  });

  it("lets in what a firewall's rules name, and everything where there is no firewall", () => {
    const rule: FirewallRule = {
      direction: "in",
      protocol: "tcp",
      port: "6000-7000",
      source_ips: ["2001:db8::/32", "192.0.2.0/24"],
      destination_ips: [],
      description: null,
    };
    expect(letsIn(undefined, 6443, "198.51.100.1")).to.equal(true);
    expect(letsIn([rule], 6443)).to.equal(true);
    expect(letsIn([rule], 6443, "192.0.2.1")).to.equal(true);
    expect(letsIn([rule], 6443, "198.51.100.1")).to.equal(false);
    expect(letsIn([{ ...rule, port: "22" }], 6443)).to.equal(false);
    expect(letsIn([{ ...rule, protocol: "udp" }], 6443)).to.equal(false);
    expect(letsIn([], 6443)).to.equal(false);
  });
});
