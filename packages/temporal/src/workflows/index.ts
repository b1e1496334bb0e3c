// A worker may meet a history that another release began: see test/replay.test.ts before changing these.
// Histories know each workflow by the name under which it is exported.
export { askSite as inquire, runTask as takeTurn } from "./at-site.ts";
export { lockStack as holdStack } from "./locks.ts";
export { part } from "./part.ts";
export { rollOut } from "./roll-out.ts";
