import {
  type Difference,
  type DriverState,
  defineState,
  describeError,
  isDriverError,
  type JsonObject,
  type StateReport,
} from "@spindrift/core";
import type * as z from "zod";
import type { Client, TargetSession } from "../api/index.ts";
import {
  type Args,
  type Connected,
  type Destroys,
  lossesOf,
  openTarget,
  type Shape,
  withConnection,
} from "../functions/define.ts";
import { foreseen, type Made, type Reading } from "./foreseen.ts";

export type States = Readonly<Record<string, DriverState<Client>>>;

/** A state whose `read` works out a plan, which `diff` describes and `apply` carries out. */
export function state<S extends Shape, Plan>(definition: {
  readonly doc: string;
  readonly args: S;
  /** For arguments that contradict each other. */
  readonly check?: z.core.$ZodCheck<Args<S>>;
  read(session: TargetSession, name: string, args: Args<S>, earlier: Made): Promise<Plan>;
  /** What a later state may count on once the plan is carried out. */
  makes?(plan: Plan): Made;
  diff(plan: Plan): Difference;
  readonly destroys?: Destroys<Plan>;
  apply(session: TargetSession, plan: Plan): Promise<StateReport>;
}): States[string] {
  const { doc, args, check, read, makes, diff, destroys, apply } = definition;
  return defineState<Client, Args<S> & Connected, Reading<Plan>>({
    doc,
    args: check ? withConnection(args).check(check) : withConnection(args),
    async read(client, request) {
      const session = await openTarget(client, request);
      const plan = await read(session, request.name, request.args, foreseen(session, request.predicted));
      return { plan, host: session.host.label, makes: makes?.(plan) };
    },
    diff: ({ current }) => diff(current.plan),
    ...(destroys && {
      destroys: (client, request) => lossesOf(client, request, destroys, request.current.plan),
    }),
    apply: async (client, request) => apply(await openTarget(client, request), request.current.plan),
  });
}

/** The report of a state that failed after it had changed something. A bug or an abort is thrown on. */
export function failedAfter(changes: JsonObject, error: unknown): StateReport {
  if (!isDriverError(error)) throw error;
  return { comment: describeError(error), changes, failed: true };
}

/** The end of a comment, for arguments that are in the definition but not yet in force. */
export function restartNote(awaiting: readonly string[]): string {
  return awaiting.length > 0 ? `; restart it to apply: ${awaiting.join(", ")}` : "";
}

/** What was done, in the words in which it was predicted. */
export function toReport({ pending: _, ...report }: Difference): StateReport {
  return report;
}
