import type { Chunk } from "@spindrift/config";
import type { Diagnostic } from "@spindrift/core";
import { stopOnErrors } from "../../runtime/settings/diagnostics.ts";
import type { Job, SkippedState } from "../job/job.ts";
import { type Declared, declare } from "./declare.ts";
import { type Listening, linkListeners } from "./listen.ts";
import { finder, type Graph, linkRequisites, type States } from "./requisites.ts";
import type { Step } from "./step.ts";
import { withDependants } from "./support.ts";

interface Prepared {
  readonly graph: Graph;
  readonly steps: ReadonlyMap<Chunk, Step>;
  readonly listenings: readonly Listening[];
  readonly skipped: readonly SkippedState[];
}

/** Checks every state before any runs, and throws all that is wrong as one `ConfigError`. */
export async function prepare(job: Job, states: States, test: boolean): Promise<Prepared> {
  const { chunks } = states;
  const { session } = job;
  const diagnostics: Diagnostic[] = [];
  const find = finder(chunks);
  const graph = linkRequisites(states, find, diagnostics);
  const listenings = linkListeners(chunks, find, diagnostics);
  const declared = new Map<Chunk, Declared>();
  for (const chunk of chunks) declared.set(chunk, await declare(job, chunk, test));
  const lacking = new Map(
    [...declared].flatMap(([chunk, { lacks }]) => (lacks.length > 0 ? [[chunk, lacks]] : [])),
  );

  const skipped: SkippedState[] = [];
  if (job.stateRun?.skipUnsupported) {
    for (const [chunk, reason] of withDependants(graph, listenings, lacking)) {
      const state = `${chunk.module}.${chunk.fun}`;
      skipped.push({ id: chunk.id, name: chunk.name, state, reason });
      const message = `skipped "${chunk.id}" (${state}): ${reason}`;
      const hint = lacking.get(chunk)?.[0]?.hint;
      diagnostics.push({ severity: "warning", message, hint, at: chunk.place() });
      declared.delete(chunk);
    }
  } else {
    const advice = "--skip-unsupported runs the rest without it.";
    for (const [{ id, place }, faults] of lacking) {
      for (const { message, hint = advice, key } of faults)
        diagnostics.push({ severity: "error", message: `"${id}": ${message}`, hint, key, at: place(key) });
    }
  }

  const steps = new Map<Chunk, Step>();
  for (const [chunk, { step, diagnostics: found }] of declared) {
    diagnostics.push(...found);
    if (step) steps.set(chunk, step);
  }
  stopOnErrors(session.masker, diagnostics);
  session.report(diagnostics);
  return {
    graph: new Map([...graph].filter(([chunk]) => steps.has(chunk))),
    steps,
    listenings: listenings.filter(({ holder }) => steps.has(holder)),
    skipped,
  };
}
