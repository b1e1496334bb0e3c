import type { Plugin } from "./plugin.ts";

/**
 * undici's entry loads fetch, WebSocket, caches and mocks, and @spindrift/http uses `Pool` alone. The path is
 * private to undici, which is safe only here: if it moves, the build fails and no user is affected.
 */
export const undiciPoolOnly: Plugin = {
  name: "undici-pool-only",
  setup(build) {
    build.onLoad({ filter: /[\\/]node_modules[\\/]undici[\\/]index\.js$/ }, () => ({
      contents: 'export { default as Pool } from "./lib/dispatcher/pool.js";',
    }));
  },
};
