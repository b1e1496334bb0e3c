import { dirname } from "node:path";
import type { Plugin } from "./plugin.ts";

const WHOLE = "?whole";

/** string-width spends some 35 ms on Unicode tables as it loads. This defers that until a text needs them. */
export const lazyStringWidth: Plugin = {
  name: "lazy-string-width",
  setup(build) {
    build.onLoad({ filter: /[\\/]node_modules[\\/]string-width[\\/]index\.js$/ }, ({ path, suffix }) => {
      if (suffix === WHOLE) return undefined;
      const contents = `export default (text, options) =>
        /^[ -~]*$/.test(text) ? text.length : require("./index.js${WHOLE}").default(text, options);`;
      return { contents, resolveDir: dirname(path) };
    });
  },
};
