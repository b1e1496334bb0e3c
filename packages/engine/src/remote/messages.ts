// What passes between a command and the workers of a site. All of it is plain data. Arguments and results
// may hold secrets, so whatever carries it must encrypt it.
import type { Device, Provider } from "@spindrift/config";
import type { Diagnostic, ErrorKind, Json } from "@spindrift/core";
import type { Master } from "../resources/apply/apply.ts";
import type { Terms } from "../resources/apply/perform.ts";
import type { StepTurn } from "../resources/apply/tasks.ts";
import type { Observation, Question } from "../resources/observe/provider.ts";
import type { PartsAnswer, PartsQuestion } from "../resources/plan/parts.ts";
import type { PlanGap } from "../resources/plan/plan.ts";
import type { Source } from "../resources/wanted/load.ts";
import type { EngineEvent } from "../runtime/events.ts";
import type { Guards } from "../runtime/guards.ts";
import type { StepResult } from "../runtime/results.ts";
import type { Hold, Pace, Ran, Turn } from "../runtime/scheduler/schedule.ts";
import type { CallResult } from "../salt/call/results.ts";
import type { Targeting } from "../salt/call/targets.ts";
import type { Arguments } from "../salt/job/arguments.ts";

/** Raise it with any change that an older worker would misread. A worker takes the earlier versions too. */
export const MESSAGES_VERSION = 2;

export const DEFAULT_SITE = "default";

export function siteOf({ settings }: Provider | Device): string {
  const { site } = settings.values;
  return typeof site === "string" || typeof site === "number" ? String(site) : DEFAULT_SITE;
}

/** Where a worker finds its own copy of the wanted machines. A map's path starts at the config directory. */
export interface WorkAddress {
  readonly source: Source;
  readonly purpose: "apply" | "destroy";
}

/** Digests of the settings that the command saw, which the worker's must equal. */
export interface Expected {
  readonly provider: string;
  readonly machines: readonly (readonly [name: string, digest: string])[];
}

export interface LookInquiry {
  readonly kind: "look";
  readonly question: Question;
  readonly work?: WorkAddress | undefined;
  readonly expected: Expected;
}

export interface PartsInquiry extends Pick<LookInquiry, "work" | "expected"> {
  readonly kind: "parts";
  readonly question: PartsQuestion;
}

export interface MatchInquiry {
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
export interface Heading {
  readonly version: number;
  /** The command's, which bind the worker beside its own. Version 1 has none. */
  readonly guards?: Guards | undefined;
}

/** A read that comes before a rollout. */
export type Inquiry = Heading & (LookInquiry | PartsInquiry | MatchInquiry);

/** Why no worker gave an answer. */
export interface Trouble {
  /** `absent`: the site has no worker. `lost`: it may have run. `refused`: no worker would start it. */
  readonly kind: "absent" | "lost" | "refused";
  readonly message: string;
}

export interface Reply {
  readonly observation?: Observation;
  readonly parts?: readonly PartsAnswer[];
  readonly matches?: Matches;
  readonly trouble?: Trouble;
  readonly events?: readonly EngineEvent[];
}

/** Takes inquiries to the workers of a site. It rejects only if no site can be asked, or on an abort. */
export interface Dispatcher {
  ask(site: string, inquiry: Inquiry, signal: AbortSignal): Promise<Reply>;
}

export interface StepBrief extends Terms {
  readonly kind: "apply" | "destroy";
  readonly work?: WorkAddress | undefined;
  readonly master?: Master | undefined;
}

export interface CallBrief {
  readonly kind: "call";
  readonly name: string;
  readonly args: Arguments;
  readonly timeoutMs?: number | undefined;
  readonly skipUnsupported?: boolean | undefined;
  readonly maskedCopy?: boolean | undefined;
}

/** What all the turns of a rollout share. */
export type Brief = Heading & (StepBrief | CallBrief);

/** A turn, and who is to take it. One with a lane needs a slot there that no other rollout has. */
export interface Assignment extends Turn, Partial<Pick<StepTurn, "step">> {
  readonly site: string;
  /** It looks before it writes, so another worker may take over from one that was lost. */
  readonly repeatable: boolean;
  readonly expected?: Expected | undefined;
}

/** A plan's steps or a call's targets, ready for workers. */
export interface Rollout {
  readonly brief: Brief;
  readonly turns: readonly Assignment[];
  readonly pace: Pace;
  /** The stacks that it changes. No other rollout may meanwhile. */
  readonly stacks: readonly string[];
  /** The plan saw everything and refused nothing. */
  readonly complete: boolean;
  readonly gaps: readonly PlanGap[];
  /** Targets that failed before the call began. */
  readonly failures: readonly CallResult[];
}

export interface Order {
  readonly brief: Brief;
  readonly turn: Assignment;
  /** What an earlier turn handed on. */
  readonly handed?: Json | undefined;
}

/** How a turn ended: with a worker's result, with trouble, or held back. */
export interface Ending extends Ran {
  readonly key: string;
  readonly step?: StepResult;
  readonly target?: CallResult;
  readonly errorKind?: ErrorKind | undefined;
  readonly events?: readonly EngineEvent[];
  readonly trouble?: Trouble;
  readonly hold?: Hold;
}
