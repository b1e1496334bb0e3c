export { ifPresent } from "@spindrift/core";
export * from "./constants.ts";
export { ErrorCode, hasCode } from "./errors.ts";
export type { DomainEvent } from "./events.ts";
export type { CallOptions, Host } from "./host.ts";
export type { ArgsOf, ProcedureName, ReplyOf } from "./procedures.ts";
export type {
  Domain,
  GuestInterface,
  Lease,
  Network,
  Parameters,
  Pool,
  Secret,
  Snapshot,
  Volume,
} from "./types.ts";
