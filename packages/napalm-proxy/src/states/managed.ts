import {
  DriverError,
  type DriverState,
  defineState,
  describeError,
  type JsonObject,
  type Operation,
} from "@spindrift/core";
import * as z from "zod";
import { type Client, inJob, invoke, notingUnsaved } from "../api/client.ts";
import { isDeviceFailure } from "../api/errors.ts";
import { configure } from "../model/config/load.ts";
import { type Edit, renderEdits } from "../model/edits.ts";

export interface Plan {
  /** In Salt's shape. */
  readonly changes: JsonObject;
  readonly edits: readonly Edit[];
  /** Added to the comment, whatever the result. */
  readonly note?: string | undefined;
}

interface Managed<Args> {
  readonly doc: string;
  readonly args: z.ZodType<Args>;
  /** Salt's comments. The last two come before a reason. */
  readonly comments: Readonly<
    Record<"converged" | "pending" | "applied" | "cannotRead" | "cannotWrite", string>
  >;
  /** Why there is nothing to manage. It depends on a device's pillar, so as in Salt it fails this state alone. */
  lacks?(args: Args): string | false;
  /** Reads the device and compares. */
  plan(client: Client, operation: Operation, args: Args): Promise<Plan>;
}

/** What a template prints for a pillar key that is not set: `{}`, `[]`, `''` or `None`. */
export function isBlank(value: unknown): boolean {
  return !value || value === "None" || (typeof value === "object" && Object.keys(value).length === 0);
}

export function unlessBlank<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return z.preprocess((value) => (isBlank(value) ? undefined : value), schema.optional()).optional();
}

export const TESTING = "Testing mode: configuration was not changed!";

/** A state that compares a getter with what is wanted, and mends the difference in one load and one commit. */
export function managed<Args>({ doc, args, comments, lacks, plan }: Managed<Args>): DriverState<Client> {
  async function prepare(client: Client, operation: Operation, args: Args): Promise<Plan & { text: string }> {
    const lack = lacks?.(args);
    if (lack) throw new DriverError("fatal", lack);
    const planned = await explained(comments.cannotRead, plan(client, operation, args));
    // Made now, so that a dry run also shows what the vendor cannot do.
    const text = await explained(comments.cannotWrite, renderEdits(client, operation, planned.edits));
    if (text)
      await explained(comments.cannotWrite, invoke(client, operation, "check_text", { args: [text] }));
    return { ...planned, text };
  }
  const noted = (comment: string, { note }: Plan): string => (note ? `${comment}\n${note}` : comment);

  return defineState({
    doc,
    args,
    read: (client: Client, request) =>
      inJob(client, request, (client) => prepare(client, request, request.args)),
    diff: ({ current }) =>
      current.text === ""
        ? { pending: false, comment: noted(comments.converged, current), changes: {} }
        : { pending: true, comment: noted(comments.pending, current), changes: current.changes },
    apply: (client, request) =>
      inJob(client, request, async (client) => {
        const { text, changes } = request.current;
        if (client.test) throw new DriverError("fatal", "A state is never applied in test mode");
        const loaded = await configure(client, request, { text, alone: true, differs: true });
        if (!loaded.result)
          return { failed: true, comment: `${comments.cannotWrite}: ${loaded.comment}`, changes: {} };
        // Some devices drop a line without a word.
        const problem = await prepare(client, request, request.args).then(
          (after) => after.text && `the device still differs: ${JSON.stringify(after.changes)}`,
          (error) => `it could not be checked. ${describeError(error)}`,
        );
        if (problem) return { failed: true, comment: `The change was committed, but ${problem}`, changes };
        return { comment: notingUnsaved(client, noted(comments.applied, request.current)), changes };
      }),
  });
}

async function explained<T>(opening: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    if (!isDeviceFailure(cause)) throw cause;
    throw new DriverError(cause.kind, `${opening}: ${cause.message}`, { hint: cause.hint, cause });
  }
}

/** As JSON, without what is undefined. */
export function asJson(value: object): JsonObject {
  return JSON.parse(JSON.stringify(value));
}

type ByName<Value> = Readonly<Record<string, Value>>;

export function mapValues<From, To>(all: ByName<From>, map: (value: From, name: string) => To): ByName<To> {
  return Object.fromEntries(Object.entries(all).map(([name, value]) => [name, map(value, name)]));
}

export function filterValues<T>(all: ByName<T>, keep: (value: T, name: string) => boolean): ByName<T> {
  return Object.fromEntries(Object.entries(all).filter(([name, value]) => keep(value, name)));
}

/** Without the lists and mappings that have nothing in them. */
export function withoutEmpty<Part extends object>(parts: ByName<Part>): ByName<Part> {
  return filterValues(parts, (part) => Object.keys(part).length > 0);
}
