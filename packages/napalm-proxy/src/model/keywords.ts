// Salt's functions take `**kwargs` and ignore what they do not know, so people's wrappers pass their own on.
import { type DriverFunction, describeKeys, type JsonObject, pickMembers, suggest } from "@spindrift/core";
import type * as z from "zod";
import type { Client } from "../api/client.ts";

const RECONNECT = "a call always uses its target's own login. Add a device for the other one";

/** Why a keyword that a function does not know cannot be ignored. */
function objection(key: string, value: unknown, known: readonly string[]): string | undefined {
  if (key === "force_reconnect" && value) return RECONNECT;
  const near = suggest(key, known);
  return near && `there is no such argument. ${near}`;
}

/** Also takes keywords that it has no use for, unless one looks like a slip for its own. */
export function lenient<Shape extends z.ZodRawShape>(
  args: z.ZodObject<Shape>,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(args.shape);
  const checked = args.loose().superRefine((given, context) => {
    for (const [key, value] of Object.entries(given)) {
      const message = known.includes(key) ? undefined : objection(key, value, known);
      if (message) context.addIssue({ code: "custom", path: [key], message });
    }
  });
  return checked.transform(
    (given) => pickMembers(given as JsonObject, (key) => known.includes(key)) as z.output<z.ZodObject<Shape>>,
  );
}

/** For a module's call. On the command line an unknown keyword to a write may be meant to stop it, and is refused. */
export function withoutStrays({ args, readOnly }: DriverFunction<Client>, kwargs: JsonObject): JsonObject {
  const { keys, open } = describeKeys(args);
  const known = keys.map(({ name }) => name);
  // The engine refuses a dry run of a write that has none.
  const isDryRun = (key: string, value: unknown): boolean => !readOnly && key === "test" && value === true;
  return pickMembers(
    kwargs,
    (key, value) => open || known.includes(key) || isDryRun(key, value) || !!objection(key, value, known),
  );
}
