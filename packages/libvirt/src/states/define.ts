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

export type States = Readonly<Record<string, DriverState<Client>>>;

/** A state whose `read` works out a plan, which `diff` describes and `apply` carries out. */
export function state<S extends Shape, Plan>(definition: {
  readonly doc: string;
  readonly args: S;
  /** For arguments that contradict each other. */
  readonly check?: z.core.$ZodCheck<Args<S>>;
  read(session: TargetSession, name: string, args: Args<S>): Promise<Plan>;
  diff(plan: Plan): Difference;
  readonly destroys?: Destroys<Plan>;
  apply(session: TargetSession, plan: Plan): Promise<StateReport>;
}): States[string] {
  const { doc, args, check, read, diff, destroys, apply } = definition;
  return defineState<Client, Args<S> & Connected, Plan>({
    doc,
    args: check ? withConnection(args).check(check) : withConnection(args),
    read: async (client, request) => read(await openTarget(client, request), request.name, request.args),
    diff: ({ current }) => diff(current),
    ...(destroys && {
      destroys: (client, request) => lossesOf(client, request, destroys, request.current),
    }),
    apply: async (client, request) => apply(await openTarget(client, request), request.current),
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
