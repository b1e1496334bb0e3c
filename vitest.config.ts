import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const guard = new URL("./tools/lab/guard/", import.meta.url);
const conditions = ["@spindrift/source", "node", "default"];

export default defineConfig({
  resolve: { conditions },
  ssr: { resolve: { conditions } },
  test: {
    root: import.meta.dirname,
    include: ["{packages,apps,tools}/*/test/**/*.test.ts"],
    reporters: ["default", "./tools/lab/src/skip-reporter.ts"],
    setupFiles: ["./tools/lab/guard/loopback-only.js"],
    // Most tests wait on other processes, so four run at once even on a small machine.
    maxWorkers: 4,
    // No module keeps state, and loading them all again for each file would add a minute.
    isolate: false,
    // Deadlines against a hang. Nothing here measures speed.
    testTimeout: 120_000,
    hookTimeout: 180_000,
    server: { deps: { external: [/\/dist\//] } },
    env: {
      NODE_OPTIONS: `--import=${new URL("loopback-only.js", guard)}`,
      // Tests trust only their own authorities, and a host's bundle doubles the time that Node takes to start.
      NODE_EXTRA_CA_CERTS: "",
      PYTHONPATH: fileURLToPath(guard),
      AWS_EC2_METADATA_DISABLED: "true",
      AZURE_CORE_COLLECT_TELEMETRY: "0",
    },
  },
});
