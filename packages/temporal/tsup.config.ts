import { appendFileSync, writeFileSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";
import { noticesFor } from "../../tools/bundle/src/notices.ts";
import { bundle } from "../../tsup.base.ts";

/** Workflows run in a sandbox, from a bundle of Temporal's own making. A worker would spend seconds on it. */
async function bundleWorkflows(): Promise<void> {
  const files: string[] = [];
  const { code } = await bundleWorkflowCode({
    workflowsPath: resolve("src/workflows/index.ts"),
    payloadConverterPath: resolve("src/workflows/converter.ts"),
    failureConverterPath: resolve("src/failures.ts"),
    logger: new DefaultLogger("ERROR"),
    webpackConfigHook: (config) => ({
      ...config,
      resolve: { ...config.resolve, conditionNames: ["@spindrift/source", "..."] },
      // These two keep the paths of the machine that built it out of the source map.
      devtool: "inline-nosources-source-map",
      output: {
        ...config.output,
        devtoolModuleFilenameTemplate({ absoluteResourcePath: file }): string {
          if (isAbsolute(file)) files.push(file);
          return file.replaceAll(resolve("../.."), ".");
        },
      },
    }),
  });
  writeFileSync("dist/workflows.js", code);
  appendFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesFor(files));
}

export default { ...bundle, entry: ["src/index.ts", "src/converters.ts"], onSuccess: bundleWorkflows };
