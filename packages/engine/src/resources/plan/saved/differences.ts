// Says in words how a fresh plan differs from a saved one.
import { isDeepStrictEqual } from "node:util";
import { listFiles } from "../../observe/files.ts";
import type { SavedPlan, SavedStep } from "./format.ts";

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

export function movesBetween(saved: SavedPlan, fresh: SavedPlan): string[] {
  const steps = (plan: SavedPlan): Record<string, SavedStep> =>
    Object.fromEntries(plan.steps.map((one) => [one.key, one]));
  const gaps = (plan: SavedPlan): Record<string, boolean> =>
    Object.fromEntries(plan.gaps.map(({ provider, tolerated }) => [provider, tolerated]));
  const moves = [
    ...differing(saved.providers, fresh.providers).flatMap(([id, before, now]) =>
      providerMoves(before, now).map((move) => `provider "${id}": ${move}`),
    ),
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
  if (moves.length > 0 || saved.inputs.secretLines === fresh.inputs.secretLines) return moves;
  return ["a line that may hold a secret has changed, in user data or another setting"];
}

function told([what, from, to]: [string, unknown, unknown]): string {
  const show = (value: unknown): string => JSON.stringify(value) ?? "absent";
  return `${what} was ${show(from)}, and is now ${show(to)}`;
}

type SavedProvider = NonNullable<SavedPlan["providers"]>[string];

function providerMoves(before: SavedProvider | undefined, now: SavedProvider | undefined): string[] {
  if (!before || !now) return [];
  const elsewhere = before.scope !== undefined && now.scope !== undefined && before.scope !== now.scope;
  return [
    ...(elsewhere ? [`the plan was made for ${before.scope}, and it now reaches ${now.scope}`] : []),
    ...differing(before.settings, now.settings).map(([key, ...values]) => told([`"${key}"`, ...values])),
  ];
}

function stepMoves(before: SavedStep | undefined, now: SavedStep | undefined): string[] {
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
    files: _,
    ...rest
  }: SavedStep): Record<string, unknown> =>
    Object.fromEntries([
      ...Object.entries(rest),
      ...Object.entries(machine ?? {}).map(([key, value]) => [`the machine's ${key}`, value]),
      ...Object.entries(settings ?? {}).map(([key, value]) => [`"${key}"`, value]),
      ...changes.map(({ field, ...change }) => [`the change to "${field}"`, change]),
      ...Object.entries(parts).map(([part, fate]) => [`the fate of ${part}`, fate]),
    ]);
  const moves = differing(facts(before), facts(now)).map(told);
  const files = now.files ?? before.files;
  if (files && before.files?.digest !== now.files?.digest)
    moves.push(`a file that it sends has changed (${listFiles(files)})`);
  // The steps are known to differ, whatever the summary above can tell.
  return moves.length > 0 ? moves : ["its step has changed"];
}
