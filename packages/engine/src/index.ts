export type { ApplyOptions } from "./apply/apply.ts";
export { type Outcome, type Status, type StepResult, succeeded } from "./apply/outcome.ts";
export type { ActionResult } from "./call/act.ts";
export type { Arguments } from "./call/arguments.ts";
export type { CallOptions, CallOutcome, TargetList, TargetOptions } from "./call/call.ts";
export type { FunctionInfo } from "./call/describe.ts";
export type { CallError, CallErrorCode, CallResult } from "./call/results.ts";
export type { Targeting } from "./call/targets.ts";
export type { CheckOptions, CheckReport, LoginResult } from "./check.ts";
export type {
  Departure,
  DeployContext,
  Deployer,
  DeployRequest,
  ForgetRequest,
  Reachable,
  RecordedMachine,
} from "./deployer.ts";
export type { EngineStatus } from "./devices/service.ts";
export type { DriverStatus } from "./drivers.ts";
export { createEngine, type Engine, type Planner, type RemotePlanner, type Sites } from "./engine.ts";
export type { EngineEvent, Stage } from "./events.ts";
export { type Guards, guardsOf } from "./guards.ts";
export type { Inventory, InventoryHost, InventoryOptions } from "./inventory.ts";
export type { SchemaKind } from "./manual/editor.ts";
export type { SettingInfo } from "./manual/keys.ts";
export type { DriverManual } from "./manual/manual.ts";
export type { DestroyOptions } from "./plan/destroy.ts";
export type { PlanInputs } from "./plan/inputs.ts";
export {
  type Action,
  isIncomplete,
  isWork,
  type Plan,
  type PlanGap,
  type PlannedChange,
  type PlanOptions,
  type Step,
  type StepRef,
} from "./plan/plan.ts";
export type { ListedMachine, ProviderGap, QueryOptions, QueryResult } from "./query.ts";
export type { ReachOptions } from "./reach.ts";
export type { WaveOptions } from "./rollout/waves.ts";
export type { SelectOptions } from "./select.ts";
export type { EngineOptions } from "./session.ts";
export type { Follower } from "./sites/follow.ts";
export type {
  Assignment,
  Brief,
  Dispatcher,
  Ending,
  Inquiry,
  Order,
  Reply,
  Rollout,
  Trouble,
} from "./sites/messages.ts";
export type { Site } from "./sites/site.ts";
export type { SkippedState } from "./states/prepare.ts";
export type { Source, WantedMachines } from "./work.ts";
