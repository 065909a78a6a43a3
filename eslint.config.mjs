import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import tseslint from "typescript-eslint";

/** Keeps the layers of docs/architecture.md apart. */
const layer = (files, { never, typesOnly = [], except = [] }) => {
  const patterns = [
    { group: never, message: "See the layers in docs/architecture.md." },
    ...typesOnly.map((one) => ({ group: [one], allowTypeImports: true, message: "Only its types may be used here." })),
  ];
  return { files, ignores: except, rules: { "@typescript-eslint/no-restricted-imports": ["error", { patterns }] } };
};
const folders = (...names) => names.map((name) => `**/../${name}`);
const ABOVE_COMPONENTS = folders("cli", "policy", "sandbox", "tools", "test");
const ABOVE_PLAN = [...folders("operations", "components"), ...ABOVE_COMPONENTS];
const LIVE_SYSTEMS = ["node:http", "node:https", "node:net", "node:dns", "node:child_process", "minio"];

const KUBERNETES_DATA =
  "Deployment DeploymentSpec EndpointSlice Job Lease Node NodeSpec ObjectMeta PodTemplateSpec Taint"
    .split(" ")
    .map((name) => `V1${name}`);

export default defineConfig(
  globalIgnores(["dist"]),
  js.configs.recommended,
  { files: ["**/*.cjs"], languageOptions: { globals: { process: "readonly", __dirname: "readonly" } } },
  {
    files: ["**/*.ts"],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // The Kubernetes client declares its plain data as classes.
      "@typescript-eslint/no-unsafe-class-instance-assignment": "off",
      "@typescript-eslint/no-misused-spread": ["error", { allow: KUBERNETES_DATA }],
      "@typescript-eslint/no-this-alias": ["error", { allowedNames: ["parent"] }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    },
  },
  layer(["config/**/*.ts"], { never: [...folders("plan"), ...ABOVE_PLAN] }),
  layer(["plan/**/*.ts"], { never: ["@pulumi/*", ...LIVE_SYSTEMS, ...ABOVE_PLAN], typesOnly: ["@kubernetes/*"] }),
  layer(["operations/**/*.ts"], { never: [...folders("components"), ...ABOVE_COMPONENTS], typesOnly: ["@pulumi/*"] }),
  layer(["components/**/*.ts", "index.ts", "library.ts"], { never: ABOVE_COMPONENTS }),
  layer(["components/**/*.ts"], {
    never: [...LIVE_SYSTEMS, "@kubernetes/*", ...ABOVE_COMPONENTS],
    typesOnly: folders("operations"),
    // The first asks what is live before anything is declared. The second is the steps' entry point.
    except: ["components/program/**", "components/steps/provider.ts"],
  }),
  layer(["cli/**/*.ts", "policy/**/*.ts"], {
    never: folders("sandbox", "tools", "test"),
    except: ["cli/main.ts", "cli/start/**"],
  }),
  layer(["sandbox/**/*.ts"], { never: folders("components", "cli", "tools/bench", "tools/packaging", "test") }),
);
