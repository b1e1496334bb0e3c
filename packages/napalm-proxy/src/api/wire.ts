import { anyList, anyMapping, type Json } from "@spindrift/core";
import * as z from "zod";

// JSON lines on descriptor 3. We send `{op, ...}`, with an `id` when we want a result or a failure back.
// While a user's module runs, the worker may put questions under that id, and waits for each answer.

/** It came from JSON.parse, and a routing table is too large to walk again. */
const json = z.custom<Json>();

const pending = z.object({
  candidate: z.boolean(),
  /** Our timed commit, by its tag. */
  timer: z.string().nullable(),
  /** A candidate went with its connection, and nobody has been told yet. */
  lost: z.boolean(),
  /** Only the worker reads these three. */
  name: z.string().nullable(),
  expected: z.string().nullable(),
  outcome: z.string().nullable(),
  /** Running totals, which tell what one job began, added to, or left unsaved. */
  candidates: z.int(),
  loads: z.int(),
  unsaved: z.int(),
});

/** What we have open on a device. It pins the connection, and is handed to a replacement worker. */
export type Pending = z.output<typeof pending>;

export const NOTHING_PENDING: Pending = {
  candidate: false,
  timer: null,
  lost: false,
  name: null,
  expected: null,
  outcome: null,
  candidates: 0,
  loads: 0,
  unsaved: 0,
};

const question = z.discriminatedUnion("about", [
  z.object({ about: z.literal("import"), path: z.string() }),
  z.object({ about: z.literal("file"), path: z.string() }),
  z.object({ about: z.literal("option"), name: z.string() }),
  z.object({ about: z.literal("absence"), name: z.string() }),
  z.object({
    about: z.literal("function"),
    name: z.string(),
    args: anyList,
    kwargs: anyMapping,
    helpers: z.array(z.string()),
  }),
  z.object({ about: z.literal("helper"), call: z.int(), returned: anyList, error: z.string().optional() }),
]);

export type Question = z.output<typeof question>;

export const workerMessage = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready"), napalmError: z.string().nullable() }),
  z.object({ type: z.literal("result"), id: z.int(), value: json }),
  z.object({
    type: z.literal("failure"),
    id: z.int(),
    kind: z.enum(["passing", "denied", "conflict", "outcome-unknown", "unsupported", "fatal"]),
    message: z.string(),
    traceback: z.string(),
  }),
  z.object({ type: z.literal("pending"), device: z.int(), pending }),
  z.object({ type: z.literal("question"), id: z.int(), number: z.int(), question }),
]);

export type WorkerMessage = z.output<typeof workerMessage>;

/** `failed` is a `retcode` other than 0. */
export const moduleReturn = z.object({ value: json, failed: z.boolean() });

export const moduleIndex = z.array(
  z.object({
    kind: z.string(),
    file: z.string(),
    path: z.string(),
    /** The module's own name, then its aliases. */
    namespaces: z.array(z.string()),
    /** Each with its docstring. */
    functions: z.record(z.string(), z.string()),
    ignoredHooks: z.array(z.string()),
    failure: z.string().nullable(),
  }),
);
