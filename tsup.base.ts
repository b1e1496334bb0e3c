import type { Options } from "tsup";
import { notices } from "./tools/bundle/src/notices.ts";
import { lazyStringWidth } from "./tools/bundle/src/string-width.ts";
import { undiciPoolOnly } from "./tools/bundle/src/undici.ts";

/** Declarations take most of a build's time and only a packed package needs them: see `prepack`. */
export const library: Options = {
  entry: ["src/index.ts"],
  format: "esm",
  target: "node20",
  removeNodeProtocol: false,
  clean: true,
};

/**
 * The CLI and the drivers, which are loaded by every command: Node takes far longer over many small modules
 * than over one large one. Whatever is not under `dependencies` goes inside, and each `import()` stays a
 * file of its own. Nothing is minified, so a stack trace names real functions.
 */
export const bundle: Options = {
  ...library,
  // A driver's peer dependency on core is there for its types only.
  noExternal: [/^@spindrift\//],
  esbuildPlugins: [lazyStringWidth, undiciPoolOnly, notices],
  esbuildOptions(options) {
    options.conditions = ["@spindrift/source"];
    options.chunkNames = "[name]-[hash]";
  },
  // What CommonJS libraries expect to find.
  define: { __dirname: "import.meta.dirname" },
  banner: {
    js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);',
  },
};
