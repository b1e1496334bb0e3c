// What passes between a command and the workers of a site. All of it is plain data. Arguments and results
// may hold secrets, so whatever carries it must encrypt it.
import type { Diagnostic, ErrorKind, Json } from "@spindrift/core";
import type { StepTask } from "../resources/apply/apply.ts";
import type { StepOptions } from "../resources/apply/perform.ts";
import type { PlanGap, RunnablePlan } from "../resources/plan/plan.ts";
import type { Purpose, Source } from "../resources/wanted/load.ts";
import type { EngineEvent } from "../runtime/events.ts";
import type { Guards } from "../runtime/guards.ts";
import type { StepResult } from "../runtime/results.ts";
import type { Pace, Skip, Task, TaskEnd } from "../runtime/scheduler/schedule.ts";
import type { CallResult } from "../salt/call/results.ts";
import type { Targeting } from "../salt/call/targets.ts";
import type { Arguments } from "../salt/job/arguments.ts";

/** Raise it with any change that an older worker would misread. A worker carries out the tasks of earlier versions too. */
export const MESSAGES_VERSION = 3;

/** Where a worker finds its own copy of the wanted resources. A map's path starts at the config directory. */
export interface SourceAddress {
  readonly source: Source;
  readonly purpose: Purpose;
  readonly firstRelease?: boolean | undefined;
}

/** Digests of the settings that the command saw, which the worker's must equal. */
export interface Expected {
  readonly provider: string;
  /** By qualified name, whatever the kind. */
  readonly machines: readonly (readonly [key: string, digest: string])[];
}

/** Asks for one of the `ProviderRead`s, by its name. */
export interface ReadRequest {
  readonly kind: "read";
  readonly read: string;
  readonly provider: string;
  readonly request: unknown;
  readonly work?: SourceAddress | undefined;
  readonly expected: Expected;
}

export interface MatchRequest {
  readonly kind: "match";
  readonly targeting: Targeting;
  readonly ids: readonly string[];
  readonly timeoutMs?: number | undefined;
  /** The function that is about to be called. */
  readonly name?: string | undefined;
}

export interface Matches {
  readonly matched: readonly { readonly id: string; readonly readOnly: boolean }[];
  readonly failures: readonly CallResult[];
  /** Set when no driver at the site has the function. */
  readonly unknown?: readonly Diagnostic[] | undefined;
}

/** What every message to a worker says. */
export interface MessageHeader {
  readonly version: number;
  /** The command's, which bind the worker beside its own. Version 1 has none. */
  readonly guards?: Guards | undefined;
}

/** A read that comes before a rollout. */
export type SiteRequest = MessageHeader & (ReadRequest | MatchRequest);

/** Why no worker gave an answer. */
export interface SiteError {
  /** `absent`: the site has no worker. `lost`: it may have run. `refused`: no worker would start it. */
  readonly kind: "absent" | "lost" | "refused";
  readonly message: string;
}

export interface SiteReply {
  readonly answer?: unknown;
  readonly error?: SiteError;
  readonly events?: readonly EngineEvent[];
}

/** Takes requests to the workers of a site. It rejects only if no site can be asked, or on an abort. */
export interface Dispatcher {
  ask(site: string, request: SiteRequest, signal: AbortSignal): Promise<SiteReply>;
}

export interface StepHeader extends StepOptions {
  readonly kind: RunnablePlan["kind"];
  readonly work?: SourceAddress | undefined;
}

export interface CallHeader {
  readonly kind: "call";
  readonly name: string;
  readonly args: Arguments;
  readonly timeoutMs?: number | undefined;
  readonly skipUnsupported?: boolean | undefined;
  readonly maskedCopy?: boolean | undefined;
}

/** What all the tasks of a rollout share. */
export type RolloutHeader = MessageHeader & (StepHeader | CallHeader);

/** A task, and who is to take it. One with a lane needs a slot there that no other rollout has. */
export interface SiteTask extends Task, Partial<Pick<StepTask, "step">> {
  readonly site: string;
  /** It looks before it writes, so another worker may take over from one that was lost. */
  readonly repeatable: boolean;
  readonly expected?: Expected | undefined;
}

/** A plan's steps or a call's targets, ready for workers. */
export interface Rollout {
  readonly header: RolloutHeader;
  readonly tasks: readonly SiteTask[];
  readonly pace: Pace;
  /** The stacks that it changes. No other rollout may meanwhile. */
  readonly stacks: readonly string[];
  /** The plan saw everything and refused nothing. */
  readonly complete: boolean;
  readonly gaps: readonly PlanGap[];
  /** Targets that failed before the call began. */
  readonly failures: readonly CallResult[];
}

export interface TaskRequest {
  readonly header: RolloutHeader;
  readonly task: SiteTask;
  /** What an earlier task handed on. */
  readonly handed?: Json | undefined;
}

/** How a task ended: with a worker's result, with an error, or skipped. */
export interface TaskResult extends TaskEnd {
  readonly key: string;
  readonly step?: StepResult;
  readonly target?: CallResult;
  readonly errorKind?: ErrorKind | undefined;
  readonly events?: readonly EngineEvent[];
  readonly error?: SiteError;
  readonly skip?: Skip;
}
