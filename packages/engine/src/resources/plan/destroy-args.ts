import { describeKeys, type JsonObject, suggest, usageError } from "@spindrift/core";
import type { Session } from "../../runtime/session.ts";
import type { AnyStep } from "./plan.ts";

/** A mistyped argument that was to keep a disk must not be dropped. Each argument has to suit one of the plan's drivers. */
export async function checkDestroyArgs(
  { loader }: Session,
  steps: readonly AnyStep[],
  args: JsonObject = {},
): Promise<void> {
  const given = Object.keys(args);
  const names = new Set(
    steps.flatMap(({ action, driver }) => (/^(destroy|replace|discard)$/.test(action) ? driver : [])),
  );
  if (given.length === 0 || names.size === 0) return;
  const drivers = await Promise.all([...names].map((name) => loader.load(name)));
  const schemas = drivers.flatMap(({ machines, kinds = {} }) =>
    [machines, ...Object.values(kinds)].flatMap((kind) => kind?.destroyArgs ?? []),
  );
  const known = schemas.flatMap((schema) => describeKeys(schema).keys.map(({ name }) => name));

  const stray = given.find((key) => !known.includes(key));
  if (stray !== undefined) {
    const usage = `On ${[...names].join(", ")} it takes ${known.join(", ") || "no arguments"}.`;
    throw usageError(`destroy has no argument "${stray}"`, suggest(stray, known) ?? usage);
  }
  const [fault] = schemas.flatMap((schema) => schema.safeParse(args).error?.issues ?? []);
  if (fault) throw usageError(`destroy's argument "${fault.path.join(".")}": ${fault.message}`);
}
