// Histories of versions 1 and 2 have other names for some fields. They are read for as long as Temporal keeps them.
const NAMES: Readonly<Record<string, string>> = {
  brief: "header",
  turns: "tasks",
  turn: "task",
  order: "request",
  inquiry: "request",
  tally: "soFar",
  endings: "results",
  trouble: "error",
  hold: "skip",
};

/** These hold more such fields. Nothing else is looked into, since that is where users' own data is. */
const NESTED: readonly string[] = ["rollout", "order", "endings"];

/** A workflow's or an activity's input or result, as this version writes it. */
export function upgraded(payload: unknown): unknown {
  if (typeof payload !== "object" || payload === null || Array.isArray(payload)) return payload;
  return Object.fromEntries(
    Object.entries(payload).map(([key, value]) => {
      const name = Object.hasOwn(NAMES, key) ? NAMES[key] : key;
      if (!NESTED.includes(key)) return [name, value];
      return [name, Array.isArray(value) ? value.map(upgraded) : upgraded(value)];
    }),
  );
}
