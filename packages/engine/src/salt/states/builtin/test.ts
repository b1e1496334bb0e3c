// Salt's `test` states, which touch nothing.
import { traverseTyped } from "@spindrift/config";
import {
  flag,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  oneOrMany,
  pickMembers,
  type Typed,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { bind } from "../../job/arguments.ts";
import { inTestMode, type Job, type ScriptedState, type StateResult } from "../../job/job.ts";

const PRETENDED: JsonObject = { testing: { old: "Unchanged", new: "Something pretended to change" } };
const NOT_TESTING = "If we weren't testing, this would be";

const comment = text.optional().describe("What to report");
const outcome = z.union([flag, z.string().regex(/^random$/i)], { error: "expected True, False or Random" });

function state<Args>(
  doc: string,
  args: z.ZodType<Args>,
  decide: (args: Args, job: Job) => StateResult | Promise<StateResult>,
): ScriptedState {
  return {
    doc,
    args,
    async run(job, all) {
      const named = pickMembers(all, (key) => key !== "name");
      return decide(bind("test", { args }, { named }, { warn: job.session.report }), job);
    },
  };
}

/** `predicted` is what test mode says instead. */
function fixed(doc: string, result: boolean, changes: JsonObject, predicted?: string): ScriptedState {
  return state(doc, z.looseObject({ comment }), (args, job) =>
    predicted && inTestMode(job)
      ? { changes, result: changes === PRETENDED ? null : result, comment: `${NOT_TESTING} ${predicted}` }
      : { changes, result, comment: args.comment ?? (result ? "Success!" : "Failure!") },
  );
}

const configurable = state(
  "Report the result, changes, comment and warnings that it is given.",
  z.object({
    changes: outcome.default(true).describe("Whether to report a change: True, False or Random"),
    result: outcome.default(true).describe("Whether to succeed: True, False or Random"),
    comment,
    warnings: oneOrMany(text).optional().describe("Warnings to report"),
    allow_test_mode_failure: flag.default(false).describe("Let a result of False stand in test mode"),
  }),
  ({ changes, result, comment = "", warnings, allow_test_mode_failure: mayFail }, job) => {
    const settled = (value: boolean | string): boolean =>
      typeof value === "boolean" ? value : Math.random() < 0.5;
    const common = { changes: settled(changes) ? PRETENDED : {}, ...(warnings && { warnings }) };
    if (!inTestMode(job)) return { ...common, result: settled(result), comment };
    const predicted = changes === false ? true : null;
    return {
      ...common,
      result: mayFail && result === false ? false : predicted,
      comment: comment || "This is a test",
    };
  },
);

/** Each argument of `check_pillar`, with the type as Python prints it. */
const PILLAR_TYPES = {
  present: { type: "None", fits: () => true },
  boolean: { type: "<class 'bool'>", fits: ({ value }) => typeof value === "boolean" },
  integer: {
    type: "<class 'int'>",
    fits: ({ value, float, bigint }) =>
      bigint || typeof value === "boolean" || (Number.isInteger(value) && !float),
  },
  string: { type: "(<class 'str'>,)", fits: ({ value, bigint }) => typeof value === "string" && !bigint },
  listing: { type: "<class 'list'>", fits: ({ value }) => isJsonArray(value) },
  dictionary: { type: "<class 'dict'>", fits: ({ value }) => isJsonObject(value) },
} satisfies Record<string, { type: string; fits(found: Typed): boolean }>;
const PILLAR_CHECKS = Object.keys(PILLAR_TYPES) as (keyof typeof PILLAR_TYPES)[];

const keys = (what: string): z.ZodDefault<z.ZodType<string[]>> =>
  oneOrMany(text).default([]).describe(`Pillar keys that must ${what}`);

const checkPillar = state(
  "Fail unless pillar has these keys, with values of these types.",
  z
    .object({
      present: keys("be set"),
      boolean: keys("be True or False"),
      integer: keys("be whole numbers"),
      string: keys("be text"),
      listing: keys("be lists"),
      dictionary: keys("be mappings"),
      verbose: flag.default(false).describe("Also list the keys that pass"),
    })
    .refine((args) => PILLAR_CHECKS.some((check) => args[check].length > 0), "it names no pillar key"),
  async (args, job) => {
    const pillar = await job.endpoint.pillar();
    const faults = new Map<string, string>();
    const passed = new Map<string, string>();
    for (const check of PILLAR_CHECKS) {
      const { type, fits } = PILLAR_TYPES[check];
      for (const key of args[check]) {
        const found = traverseTyped(pillar, key);
        if (!found || found.value === null) faults.set(key, `Pillar key "${key}" is missing.\n`);
        else if (!fits(found)) faults.set(key, `Pillar key "${key}" is not ${type}.\n`);
        else if (args.verbose) passed.set(key, `- ${key} (${type})\n`);
      }
    }
    const listed = passed.size > 0 ? ["Those keys passed the check:\n", ...passed.values()] : [];
    return { changes: {}, result: faults.size === 0, comment: [...faults.values(), ...listed].join("") };
  },
);

const watcher: ScriptedState = {
  doc: "Report which watched states have changed.",
  args: z.looseObject({}),
  async run(_job, { result, comment, changes }, changed = []) {
    const listed: Json = changed.map(({ module, id }) => `${module}: ${id}`);
    return {
      changes: isJsonObject(changes)
        ? changes
        : changes === false
          ? {}
          : { "Requisites with changes": listed },
      result: flag.safeParse(result).data ?? true,
      comment: text.safeParse(comment).data ?? "Watch statement fired.",
    };
  },
};

export const TEST_STATES: Readonly<Record<string, ScriptedState>> = {
  "test.nop": state("Do nothing. It can hold requisites, or arguments for `use`.", z.looseObject({}), () => ({
    changes: {},
    result: true,
    comment: "Success!",
  })),
  "test.succeed_without_changes": fixed("Succeed, and report no change.", true, {}),
  "test.fail_without_changes": fixed("Fail, and report no change.", false, {}, "a failure!"),
  "test.succeed_with_changes": fixed(
    "Succeed, and report a change.",
    true,
    PRETENDED,
    "successful with changes",
  ),
  "test.fail_with_changes": fixed("Fail, and report a change.", false, PRETENDED, "failed with changes"),
  "test.configurable_test_state": configurable,
  "test.show_notification": state(
    "Show a text as the state's comment.",
    z.looseObject({ text: text.describe("What to show") }),
    (args) => ({ changes: {}, result: true, comment: args.text }),
  ),
  "test.check_pillar": checkPillar,
  "test.mod_watch": watcher,
};
