import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import tseslint from "typescript-eslint";

/** Keeps the layers of docs/architecture.md apart. */
const forbid = (files, ...group) => ({
  files,
  rules: { "no-restricted-imports": ["error", { patterns: [{ group }] }] },
});

const KUBERNETES_DATA = "Deployment DeploymentSpec Job Lease Node NodeSpec ObjectMeta PodTemplateSpec"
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
  forbid(["config/**"], "**/plan/**", "**/components/**", "**/cli/**", "**/sandbox/**"),
  forbid(["plan/**"], "@pulumi/*", "**/components/**", "**/cli/**", "**/sandbox/**"),
  forbid(["components/**", "index.ts", "library.ts"], "**/cli/**", "**/sandbox/**"),
  forbid(["cli/**"], "**/sandbox/**"),
  forbid(["sandbox/**"], "**/components/**"),
);
