import { isDeepStrictEqual } from "node:util";
import { DriverError, usageError } from "@spindrift/core";
import * as z from "zod";
import type { Source } from "../work.ts";
import type { Plan, PlanOptions } from "./plan.ts";

const MOVES_SHOWN = 20;

const names = z.array(z.string());
const switched = z.boolean().optional();
const digests = z.record(z.string(), z.string());

/** What is compared of a step. Its wording and a guest's addresses may change without harm. */
const step = z.object({
  key: z.string(),
  name: z.string(),
  provider: z.string(),
  driver: z.string(),
  profile: z.string().optional(),
  action: z.string(),
  after: names,
  machine: z
    .object({
      scope: z.string(),
      id: z.string(),
      incarnation: z.string(),
      name: z.string(),
      state: z.string(),
      size: z.string(),
      image: z.string(),
      mark: z.string().optional(),
    })
    .optional(),
  changes: z
    .array(
      z.object({
        field: z.string(),
        from: z.unknown(),
        to: z.unknown(),
        needs: z.string().optional(),
        waitsFor: z.string().optional(),
      }),
    )
    .optional(),
  settings: z.record(z.string(), z.unknown()).optional(),
  deploy: switched,
  leftovers: z.array(z.object({ kind: z.string(), id: z.string() })).optional(),
  twin: switched,
  overlap: switched,
  parts: z
    .array(z.object({ kind: z.string(), id: z.string(), fate: z.string() }))
    .transform((parts) => Object.fromEntries(parts.map(({ kind, id, fate }) => [`${kind} ${id}`, fate])))
    .optional(),
});
type SavedStep = z.output<typeof step>;

const savedPlan = z.object({
  version: z.literal(1),
  kind: z.literal("apply"),
  configDir: z.string(),
  source: z.union([
    z.strictObject({ map: z.string(), names: names.optional(), skipUnknownProfiles: switched }),
    z.strictObject({ profile: z.string(), names }),
  ]),
  inputs: z.object({ providers: digests, machines: digests, userdata: digests }),
  // Strict, since an option that is not understood would change what the plan means.
  options: z.strictObject({
    stack: z.string().optional(),
    prune: switched,
    adopt: switched,
    restart: switched,
    replace: names.optional(),
    allowPartial: switched,
    createOnly: switched,
    searchAll: switched,
  }),
  steps: z
    .array(step)
    .refine((steps) => new Set(steps.map(({ key }) => key)).size === steps.length, "a key is repeated"),
  gaps: z.array(z.object({ provider: z.string(), tolerated: z.boolean() })),
});
type SavedPlan = z.output<typeof savedPlan>;

/** Plans again, and returns that plan if it is the same as the saved one. Nothing of `document` is passed on. */
export async function confirmPlan(
  document: unknown,
  configDir: string,
  plan: (source: Source, options: PlanOptions) => Promise<Plan>,
): Promise<Plan> {
  const saved = parse(document);
  if (saved.configDir !== configDir) {
    throw usageError(
      `This plan was made with the configuration in ${saved.configDir}, not ${configDir}`,
      "Name that directory with -c, or plan again.",
    );
  }
  const fresh = await plan(saved.source, saved.options);
  // A step that was saved without `parts` was reviewed as the loss of the machine, with whatever it has.
  // An `overlap` that was not promised only makes a replacement safer.
  const reviewed = new Map(saved.steps.map((one) => [one.key, one]));
  const steps = fresh.steps.map((step) => {
    const { parts, overlap } = reviewed.get(step.key) ?? {};
    return { ...step, parts: parts && step.parts, overlap: overlap && step.overlap };
  });
  const moves = movesBetween(saved, parse(JSON.parse(JSON.stringify({ ...fresh, steps }))));
  if (moves.length === 0) return fresh;
  const more = moves.length > MOVES_SHOWN ? [`and ${moves.length - MOVES_SHOWN} more`] : [];
  const lines = [...moves.slice(0, MOVES_SHOWN), ...more].map((move) => `- ${move}`);
  throw new DriverError(
    "conflict",
    ["The plan is out of date, so nothing was changed. Plan again.", ...lines].join("\n"),
    { code: "stale-plan" },
  );
}

function parse(document: unknown): SavedPlan {
  const { version } = z.object({ version: z.number() }).safeParse(document).data ?? {};
  if (version !== undefined && version !== 1) {
    throw usageError(`This plan has version ${version}`, "Upgrade spindrift, or plan again.");
  }
  const parsed = savedPlan.safeParse(document);
  if (parsed.success) return parsed.data;
  const [fault] = parsed.error.issues.map(
    ({ path, message }) => `${path.join(".") || "the whole"}: ${message}`,
  );
  throw usageError(
    `This is not a saved plan (${fault})`,
    "Make one with `spindrift plan MAP --out json > FILE`.",
  );
}

/** The keys under which two records differ, each with both values. */
function differing<Value>(
  before: Readonly<Record<string, Value>> = {},
  now: Readonly<Record<string, Value>> = {},
): [key: string, before: Value | undefined, now: Value | undefined][] {
  const [a, b] = [new Map(Object.entries(before)), new Map(Object.entries(now))];
  return [...new Set([...a.keys(), ...b.keys()])]
    .filter((key) => !isDeepStrictEqual(a.get(key), b.get(key)))
    .map((key) => [key, a.get(key), b.get(key)]);
}

function movesBetween(saved: SavedPlan, fresh: SavedPlan): string[] {
  const steps = (plan: SavedPlan): Record<string, SavedStep> =>
    Object.fromEntries(plan.steps.map((one) => [one.key, one]));
  const gaps = (plan: SavedPlan): Record<string, boolean> =>
    Object.fromEntries(plan.gaps.map(({ provider, tolerated }) => [provider, tolerated]));
  return [
    ...differing(saved.inputs.providers, fresh.inputs.providers).map(
      ([id]) => `provider "${id}": its settings have changed`,
    ),
    ...differing(gaps(saved), gaps(fresh)).map(
      ([id, , now]) => `provider "${id}": ${now === undefined ? "can now" : "cannot"} be read in full`,
    ),
    ...differing(saved.inputs.machines, fresh.inputs.machines).map(([name, before, now]) => {
      if (before === undefined) return `${name}: has joined the map`;
      return `${name}: ${now === undefined ? "has left the map" : "its settings have changed"}`;
    }),
    ...differing(saved.inputs.userdata, fresh.inputs.userdata).map(
      ([name]) => `${name}: its user data has changed`,
    ),
    ...differing(steps(saved), steps(fresh)).flatMap(([, before, now]) =>
      stepMoves(before, now).map((move) => `${(now ?? before)?.name}: ${move}`),
    ),
  ];
}

function stepMoves(before: SavedStep | undefined, now: SavedStep | undefined): string[] {
  const show = (value: unknown): string => JSON.stringify(value) ?? "absent";
  const told = ([what, from, to]: [string, unknown, unknown]): string =>
    `${what} was ${show(from)}, and is now ${show(to)}`;
  if (!before || !now || before.action !== now.action) {
    const causes = before?.machine && now?.machine ? differing(before.machine, now.machine) : [];
    return [
      `the action was ${before?.action ?? "absent"}, and is now ${now?.action ?? "absent"}`,
      ...causes.map((cause) => `the machine's ${told(cause)}`),
    ];
  }
  const facts = ({
    machine,
    settings,
    changes = [],
    parts = {},
    ...rest
  }: SavedStep): Record<string, unknown> =>
    Object.fromEntries([
      ...Object.entries(rest),
      ...Object.entries(machine ?? {}).map(([key, value]) => [`the machine's ${key}`, value]),
      ...Object.entries(settings ?? {}).map(([key, value]) => [`"${key}"`, value]),
      ...changes.map(({ field, ...change }) => [`the change to "${field}"`, change]),
      ...Object.entries(parts).map(([part, fate]) => [`the fate of ${part}`, fate]),
    ]);
  const moves = differing(facts(before), facts(now));
  // The steps are known to differ, whatever the summary above can tell.
  if (moves.length === 0) return ["its step has changed"];
  return moves.map(told);
}
