/** `pulumi new` gives its copy of this repository another project name, and so another namespace for its config. */
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { isMap, isScalar, parseDocument } from "yaml";
import { projectName } from "../../config/stack-file/project";

const OURS = "clawfleet";

/** Changes nothing but the keys' namespace. A key that is there under both is left for the program to refuse. */
function renamed(text: string, project: string): string {
  const config = parseDocument(text).get("config");
  if (!isMap(config)) return text;
  return config.items.reduceRight((result, { key }) => {
    if (!isScalar(key) || !key.range) return result;
    const [namespace, name] = String(key.value).split(":");
    if (namespace !== OURS || config.has(`${project}:${name}`) || config.has(name)) return result;
    return result.slice(0, key.range[0]) + result.slice(key.range[0]).replace(OURS, project);
  }, text);
}

/** Moves the stack files and examples of such a copy into its namespace, and says which it changed. */
export function adoptStackFiles(dir: string): string[] {
  const project = projectName(dir);
  const isCopy = readFileSync(path.join(dir, "Pulumi.yaml"), "utf8").includes("pulumi:template");
  if (project === OURS || !isCopy) return [];
  const examples = existsSync(path.join(dir, "examples")) ? readdirSync(path.join(dir, "examples")) : [];
  const files = [
    ...readdirSync(dir).filter((name) => /^Pulumi\..+\.yaml$/.test(name)),
    ...examples.filter((name) => name.endsWith(".yaml")).map((name) => path.join("examples", name)),
  ];
  return files.flatMap((file) => {
    const before = readFileSync(path.join(dir, file), "utf8");
    const after = renamed(before, project);
    if (after === before) return [];
    writeFileSync(path.join(dir, file), after);
    return `${file}: its keys now begin with ${project}:, the name of this project.`;
  });
}
