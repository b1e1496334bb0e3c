// What goes with each machine that a plan destroys or replaces, and what stays.
import type { Provider } from "@spindrift/config";
import type { JsonObject, Machine, Part } from "@spindrift/core";
import pLimit from "p-limit";
import { partsAtSite } from "../../remote/ask.ts";
import { quietly } from "../../runtime/gate.ts";
import { groupBy } from "../../runtime/group.ts";
import { connect } from "../../runtime/providers/connect.ts";
import { providerNamed } from "../../runtime/providers/providers.ts";
import type { Session } from "../../runtime/session.ts";
import { fleetOf } from "../api.ts";
import type { Work } from "../wanted/load.ts";
import type { Wanted } from "../wanted/wanted.ts";
import type { Step } from "./plan.ts";

/** What a plan asks of one provider once it knows which machines are to go. */
export interface PartsQuestion {
  readonly provider: string;
  readonly args: JsonObject;
  readonly removals: readonly {
    readonly machine: Omit<Machine, "details">;
    /** In a replacement, the name of the wanted machine. */
    readonly successor?: string | undefined;
  }[];
}

/** One for each of the question's removals, in its order. */
export type PartsAnswer = Pick<Step, "parts" | "overlap"> | { readonly refusal: string };

/** Reads only. Whatever keeps a machine's parts from being named is that machine's refusal. */
export async function lookAtParts(
  session: Session,
  provider: Provider,
  { args, removals }: PartsQuestion,
  wanted: readonly Wanted[],
  signal: AbortSignal,
): Promise<PartsAnswer[]> {
  const connection = await connect(session, provider);
  const fleet = fleetOf(session, connection, quietly(connection.log, signal));
  const specs = new Map(wanted.map(({ name, spec }) => [name, spec]));
  return pLimit(connection.limits.concurrency).map(removals, async (removal): Promise<PartsAnswer> => {
    const successor = removal.successor === undefined ? undefined : specs.get(removal.successor);
    if (!fleet.supports.parts && !fleet.supports.overlaps) return {};
    try {
      const machine = await fleet.reread({ ...removal.machine, details: {} });
      if (!machine) return { parts: [] };
      const parts = await fleet.parts({ machine, args, successor });
      const overlap = successor !== undefined && (await fleet.overlaps(machine, successor));
      return {
        parts: parts?.map((part) => shown(session, part)),
        overlap: overlap || undefined,
      };
    } catch (error) {
      signal.throwIfAborted();
      return { refusal: session.explain(error) };
    }
  });
}

/** An id stays whole, since the destroy is held to it. */
function shown({ masker }: Session, { kind, id, fate, note }: Part): Part {
  return { kind, id, fate, note: note && masker.text(note) };
}

/** Adds the parts to each step that destroys a machine, or blocks the step. */
export async function withParts(
  session: Session,
  steps: readonly Step[],
  { work, args = {} }: { readonly work?: Work | undefined; readonly args?: JsonObject | undefined },
  signal: AbortSignal,
): Promise<Step[]> {
  const { dispatcher } = session;
  const removing = steps.flatMap(({ key, name, provider, action, machine }) => {
    if (!machine || (action !== "destroy" && action !== "replace")) return [];
    return { key, provider, machine, successor: action === "replace" ? name : undefined };
  });
  const answers = new Map<string, PartsAnswer | undefined>();
  await Promise.all(
    Array.from(
      groupBy(removing, ({ provider }) => provider),
      async ([id, own]) => {
        const provider = providerNamed(session, id);
        const removals = own.map(({ machine, successor }) => ({ machine, successor }));
        const question = { provider: id, args, removals };
        const successors = new Set(own.map(({ successor }) => successor));
        const wanted = work?.wanted.filter(({ name }) => successors.has(name)) ?? [];
        const answered = dispatcher
          ? await partsAtSite(
              { ...session, dispatcher },
              provider,
              question,
              work && { ...work, wanted },
              signal,
            )
          : await lookAtParts(session, provider, question, wanted, signal);
        for (const [index, { key }] of own.entries()) answers.set(key, answered[index]);
      },
    ),
  );
  return withoutIdleDiscards(
    steps.map((step): Step => {
      const answer = answers.get(step.key) ?? {};
      if (!("refusal" in answer)) return { ...step, ...answer };
      const reason = [answer.refusal, step.rivalProfile && step.reason].filter(Boolean).join("\n");
      return { ...step, action: "blocked", reason, settings: undefined, deploy: undefined };
    }),
  );
}

/** A machine that stays after all may yet want what was left over under its name. */
function withoutIdleDiscards(steps: readonly Step[]): Step[] {
  const whose = ({ provider, name }: Step): string => JSON.stringify([provider, name]);
  const staying = new Set(steps.filter(({ action, machine }) => action === "blocked" && machine).map(whose));
  const idle = new Set(
    steps.filter((step) => step.action === "discard" && staying.has(whose(step))).map(({ key }) => key),
  );
  return steps
    .filter(({ key }) => !idle.has(key))
    .map((step) => ({ ...step, after: step.after.filter((key) => !idle.has(key)) }));
}
