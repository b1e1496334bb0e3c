export type { CheckOptions, CheckReport, LoginResult } from "./describe/check.ts";
export type { DriverStatus } from "./describe/drivers.ts";
export type { SchemaKind } from "./describe/editor-schemas.ts";
export type { DriverManual } from "./describe/manual.ts";
export type { SettingInfo } from "./describe/manual-keys.ts";
export type { EngineStatus } from "./describe/status.ts";
export { createEngine, type Engine, type Planner, type RemotePlanner, type Sites } from "./engine.ts";
export type { Inventory, InventoryHost, InventoryOptions } from "./machines/inventory.ts";
export type { ListedMachine, ProviderGap, QueryOptions, QueryResult } from "./machines/query.ts";
export type { ReachOptions } from "./machines/reach.ts";
export type { Follower } from "./remote/follow.ts";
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
} from "./remote/messages.ts";
export type { Site } from "./remote/worker.ts";
export type { ApplyOptions } from "./resources/apply/apply.ts";
export type { SelectOptions } from "./resources/observe/selectors.ts";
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
} from "./resources/plan/plan.ts";
export type { DestroyOptions } from "./resources/plan/plan-destroy.ts";
export type { PlanInputs } from "./resources/wanted/inputs.ts";
export type { Source, WantedMachines } from "./resources/wanted/load.ts";
export type {
  Departure,
  DeployContext,
  Deployer,
  DeployRequest,
  ForgetRequest,
  Reachable,
  RecordedMachine,
} from "./runtime/deployer.ts";
export type { EngineEvent, Stage } from "./runtime/events.ts";
export { type Guards, guardsOf } from "./runtime/guards.ts";
export { type Outcome, type Status, type StepResult, succeeded } from "./runtime/results.ts";
export type { WaveOptions } from "./runtime/scheduler/waves.ts";
export type { EngineOptions } from "./runtime/session.ts";
export type { ActionResult } from "./salt/actions.ts";
export type { CallOptions, CallOutcome, TargetList, TargetOptions } from "./salt/call/call.ts";
export type { CallError, CallErrorCode, CallResult } from "./salt/call/results.ts";
export type { Targeting } from "./salt/call/targets.ts";
export type { Arguments } from "./salt/job/arguments.ts";
export type { FunctionInfo } from "./salt/job/describe.ts";
export type { SkippedState } from "./salt/states/prepare.ts";
