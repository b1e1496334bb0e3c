// A worker may meet a history that another release began: see test/replay.test.ts before changing these.
export { inquire, takeTurn } from "./at-site.ts";
export { holdStack } from "./locks.ts";
export { part } from "./part.ts";
export { rollOut } from "./roll-out.ts";
