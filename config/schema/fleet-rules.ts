/** Rules across keys for private pools, volumes and registries. */
import { HIDDEN } from "../values/problems";
import { allPools } from "./pools";
import { rule, type Rule } from "./rule";

const volumesHaveUse = rule(["controlPlane", "nodePools"], function* (config) {
  for (const { key, volume, storage } of allPools(config)) {
    if (volume === undefined || storage) continue;
    const fix = `but only a storage node has a use for one; set ${key}.storage to true, or remove it`;
    yield { key: `${key}.volume`, value: `${volume}Gi`, fix };
  }
});

const registriesAreWhole = rule(["registries"], function* ({ registries }) {
  for (const [host, { username, password, mirrors, rewrite }] of Object.entries(registries)) {
    const key = `registries.${host}`;
    if (!username !== !password) {
      const fix = "but a username and a password go together; set both or neither";
      yield { key: `${key}.${username ? "password" : "username"}`, value: undefined, fix };
    }
    if (host === "*" && password) {
      const fix = "but every registry that a user names would be sent it; put it under one host";
      yield { key: `${key}.password`, value: HIDDEN, fix };
    }
    if (mirrors.length === 0 && Object.keys(rewrite).length > 0) {
      yield { key: `${key}.rewrite`, value: rewrite, fix: "but it applies only to mirrors; add one, or remove it" };
    }
  }
});

export const FLEET_RULES: Rule[] = [volumesHaveUse, registriesAreWhole];
