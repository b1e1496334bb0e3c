// What saltext-spindrift sends on standard input: one of Salt's `cloud` functions, with Salt's arguments.
import {
  anyMapping,
  flag,
  integer,
  isJsonObject,
  type JsonObject,
  overlay,
  pickMembers,
  text,
  usageError,
} from "@spindrift/core";
import * as z from "zod";

const VERSION = 1;

/** A list, or text with commas between the names. */
const names = z
  .union([z.array(text), text.transform((list) => list.split(","))])
  .transform((all) => all.map((name) => name.trim()).filter(Boolean));

/** The keywords that steer a run. Every other one is a setting, or an argument of an action. */
const steering = z.object({
  test: flag.nullish(),
  parallel: flag.nullish(),
  pool_size: integer.pipe(z.int().min(1)).nullish(),
  allow_partial: flag.nullish(),
});

/** Salt takes those under a keyword named `kwargs` as well, which is how orchestrations often give them. */
const keywords = anyMapping.transform(({ kwargs, ...rest }, context) => {
  if (kwargs !== undefined && kwargs !== null && !isJsonObject(kwargs))
    context.addIssue({ code: "custom", path: ["kwargs"], message: "expected a mapping" });
  return overlay(isJsonObject(kwargs) ? kwargs : {}, rest);
});

const schema = z.object({
  function: z.string(),
  args: z
    .object({
      name: text,
      names,
      instance: text,
      provider: text,
      profile: text,
      path: text,
      cloudmap: text,
      fun: text,
      query_type: text,
      order: names,
      vm_overrides: anyMapping,
      opts: anyMapping,
    })
    .partial(),
  kwargs: keywords,
  /** Salt is in test mode. */
  test: z.boolean(),
  /** The pillar key `cloud`. */
  data: anyMapping,
});

export interface Request extends z.output<typeof schema> {
  readonly steering: z.output<typeof steering>;
}

export function parseRequest(json: string): Request {
  let document: unknown;
  try {
    document = JSON.parse(json);
  } catch {
    // The parser's message quotes the request, which holds secrets.
    throw usageError("The request is not JSON", "This command is run by saltext-spindrift, not by hand.");
  }
  if (!z.object({ version: z.literal(VERSION) }).safeParse(document).success)
    throw usageError(
      "saltext-spindrift is of another release than spindrift",
      "Install both from one release.",
    );

  const request = read(schema, document);
  const { vm_overrides = {}, opts } = request.args;
  const given = read(steering, { ...opts, ...vm_overrides, ...request.kwargs });
  const settingsIn = (all: JsonObject): JsonObject =>
    pickMembers(all, (key) => !Object.hasOwn(steering.shape, key));
  // A function's `test=False` is typed to beat the configuration. A state's would beat `state.apply test=True`.
  const isState = request.function.startsWith("state.");
  return {
    ...request,
    args: { ...request.args, vm_overrides: settingsIn(vm_overrides) },
    kwargs: settingsIn(request.kwargs),
    test: (isState && request.test) || (given.test ?? request.test),
    steering: given,
  };
}

function read<Value>(wanted: z.ZodType<Value>, value: unknown): Value {
  const parsed = wanted.safeParse(value);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path: [first, second = first], message }) =>
    first === "data"
      ? `The pillar key "cloud" is wrong: ${message}`
      : `The argument ${String(second)} is wrong: ${message}`,
  );
  throw usageError(faults.join("\n"));
}

/** An argument that Salt's signature lets a caller leave out, but that the function needs. */
export function required<Key extends keyof Request["args"]>(
  { args, function: name }: Request,
  key: Key,
): NonNullable<Request["args"][Key]> {
  const value = args[key];
  if (value !== undefined && value !== "" && !(Array.isArray(value) && value.length === 0)) return value;
  throw usageError(`cloud.${name.replace("state.", "")} was given no ${key}`);
}
