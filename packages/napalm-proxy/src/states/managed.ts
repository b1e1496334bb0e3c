import {
  DriverError,
  type DriverState,
  defineState,
  describeError,
  type JsonObject,
  type Operation,
} from "@spindrift/core";
import type { ZodType } from "zod";
import { type Client, inTurn, invoke, notingUnsaved } from "../api/client.ts";
import { configure } from "../model/config/load.ts";
import type { Edit } from "../model/dialects/dialect.ts";
import { textOf } from "../model/dialects/index.ts";
import { isDeviceFailure } from "../model/results.ts";

export interface Plan {
  /** In Salt's shape. */
  readonly changes: JsonObject;
  readonly edits: readonly Edit[];
  /** Added to the comment, whatever the result. */
  readonly note?: string | undefined;
}

interface Managed<Args> {
  readonly doc: string;
  readonly args: ZodType<Args>;
  /** Salt's comments. The last two come before a reason. */
  readonly says: Readonly<Record<"converged" | "pending" | "applied" | "cannotRead" | "cannotWrite", string>>;
  /** Reads the device and compares. */
  plan(client: Client, operation: Operation, args: Args): Promise<Plan>;
}

export const TESTING = "Testing mode: configuration was not changed!";

/** A state that compares a getter with what is wanted, and mends the difference in one load and one commit. */
export function managed<Args>({ doc, args, says, plan }: Managed<Args>): DriverState<Client> {
  const look = async (client: Client, operation: Operation, args: Args): Promise<Plan & { text: string }> => {
    const planned = await explained(says.cannotRead, plan(client, operation, args));
    // Made now, so that a dry run also shows what the vendor cannot do.
    const text = await explained(says.cannotWrite, textOf(client, operation, planned.edits));
    if (text) await explained(says.cannotWrite, invoke(client, operation, "check_text", { args: [text] }));
    return { ...planned, text };
  };
  const noted = (comment: string, { note }: Plan): string => (note ? `${comment}\n${note}` : comment);

  return defineState({
    doc,
    args,
    read: (client: Client, request) =>
      inTurn(client, request, (client) => look(client, request, request.args)),
    diff: ({ current }) =>
      current.text === ""
        ? { pending: false, comment: noted(says.converged, current), changes: {} }
        : { pending: true, comment: noted(says.pending, current), changes: current.changes },
    apply: (client, request) =>
      inTurn(client, request, async (client) => {
        const { text, changes } = request.current;
        if (client.test) throw new DriverError("fatal", "A state is never applied in test mode");
        const loaded = await configure(client, request, { text, alone: true, differs: true });
        if (!loaded.result)
          return { failed: true, comment: `${says.cannotWrite}: ${loaded.comment}`, changes: {} };
        // Some devices drop a line without a word.
        const doubt = await look(client, request, request.args).then(
          (after) => after.text && `the device still differs: ${JSON.stringify(after.changes)}`,
          (error) => `it could not be checked. ${describeError(error)}`,
        );
        if (doubt) return { failed: true, comment: `The change was committed, but ${doubt}`, changes };
        return { comment: notingUnsaved(client, noted(says.applied, request.current)), changes };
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

/** Without the lists and mappings that have nothing in them. */
export function withoutEmpty<Part extends object>(
  parts: Readonly<Record<string, Part>>,
): Record<string, Part> {
  return Object.fromEntries(Object.entries(parts).filter(([, part]) => Object.keys(part).length > 0));
}
