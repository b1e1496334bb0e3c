export * from "./client.ts";
export * from "./errors.ts";
export * from "./limit.ts";
export * from "./rpc/index.ts";
export * from "./session.ts";
