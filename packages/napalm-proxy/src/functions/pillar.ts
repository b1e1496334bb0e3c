// Users' own external pillars. They have no device, and so a worker of their own.
import {
  anyMapping,
  type Json,
  type PillarReply,
  type PillarRequest,
  type Typed,
  untilAborted,
} from "@spindrift/core";
import * as z from "zod";
import { poolOf } from "../api/pool.ts";
import { findPython } from "../api/python.ts";
import type { Question } from "../api/wire.ts";
import type { Worker } from "../api/worker.ts";

const TIMEOUT_MS = 120_000;
const reply = z.object({ given: anyMapping, found: z.custom<Json>() });

export async function externalPillar(request: PillarRequest): Promise<PillarReply> {
  const { context, signal, progress: _, call, id: target, ...message } = request;
  // The pool stops it.
  const kept = context.shared("pillar", (): { worker?: Worker; close(): Promise<void> } => ({
    close: async () => undefined,
  }));
  const worker =
    kept.worker?.state() === "serving"
      ? kept.worker
      : poolOf(context).spare(findPython(context) ?? "python3");
  kept.worker = worker;
  async function answer(question: Question): Promise<Typed> {
    if (question.about === "function") return call(question.name, question.args, question.kwargs);
    return {
      value: question.about === "absence" ? `${question.name} is not available to an external pillar` : null,
    };
  }
  await untilAborted(worker.ready, signal);
  const run = (): Promise<Json> =>
    worker.request({ message: { op: "pillar", target, ...message }, timeoutMs: TIMEOUT_MS, answer });
  return reply.parse(await untilAborted(worker.modules(run), signal));
}
