// What every driver would otherwise write for itself. None of it is part of the contract.
export * from "./cache.ts";
export * from "./compare.ts";
export * from "./findings.ts";
export * from "./labels.ts";
export * from "./machines.ts";
export { MARK_TAG, needsMark } from "./marks.ts";
export * from "./notes.ts";
export * from "./pages.ts";
export * from "./tasks.ts";
export * from "./yaml.ts";
