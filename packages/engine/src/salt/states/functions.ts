import type { Chunk, CompiledStates, StateSelection } from "@spindrift/config";
import {
  anyMapping,
  flag,
  type Json,
  type JsonObject,
  maskSecretKeys,
  oneOrMany,
  pickMembers,
  retired,
  text,
  usageError,
} from "@spindrift/core";
import * as z from "zod";
import { audienceOf } from "../job/calls.ts";
import { optsOf } from "../job/files.ts";
import { defineEntry, type Entry, type Job, saysFailed } from "../job/job.ts";
import { lowOf } from "./low.ts";
import { runStates } from "./run.ts";

const mods = oneOrMany(text)
  .transform((items) => items.flatMap((item) => item.split(",").map((name) => name.trim())).filter(Boolean))
  .pipe(z.array(z.string()).min(1, "expected the name of an SLS"))
  .describe("SLS names, with commas between them");
const test = flag.optional().describe("Only say what would change");
const exclusion = z.union([
  text.transform((names) => names.split(",").map((name) => ({ kind: "sls" as const, name }))),
  z.strictObject({ sls: text }).transform(({ sls }) => [{ kind: "sls" as const, name: sls }]),
  z.strictObject({ id: text }).transform(({ id }) => [{ kind: "id" as const, name: id }]),
]);
const common = {
  pillar: anyMapping.optional().describe("Laid over the target's pillar"),
  pillarenv: text.optional().describe("The environment in pillar_roots"),
  queue: retired("Runs are not queued."),
  concurrent: retired("Runs are not queued."),
};
const sources = {
  exclude: oneOrMany(exclusion)
    .default([])
    .describe("SLS names, or a list of {sls: NAME} and {id: ID}, to leave out"),
  saltenv: text.optional().describe("The environment in file_roots"),
  ...common,
};
const selection = z.object({ mods: mods.optional(), test, ...sources });
type Selection = Partial<z.output<typeof selection>>;

function pillarEnvOf({ session }: Job, { pillarenv, saltenv, mods }: Selection): string | undefined {
  const opts = optsOf(session);
  if (pillarenv !== undefined || opts.pillarenv_from_saltenv !== true) return pillarenv;
  return saltenv ?? text.safeParse(opts.saltenv).data ?? (mods && "base");
}

/** Settles pillar and test mode first, so that a fault in pillar stops the target before anything else. */
async function begin(job: Job, given: Selection): Promise<Job & { readonly test: boolean }> {
  if (job.inTemplate) throw new Error("a template cannot compile or run states");
  const env = pillarEnvOf(job, given);
  const own = await (env === undefined ? job.endpoint.pillar() : job.files.pillar(job.endpoint, env));
  const pillar = job.files.overlay(own, given.pillar ?? {});
  // As in Salt, the argument overrules `test` in the main file, the master file and pillar.
  // But a function that runs states cannot leave its own caller's test mode.
  const test = job.test === true || (given.test ?? (job.session.guards.test || pillar.test === true));
  return { ...job, test, exit: undefined, endpoint: { ...job.endpoint, pillar: async () => pillar } };
}

function compile(job: Job, { mods, saltenv, exclude }: Selection): Promise<CompiledStates> {
  const chosen: StateSelection = { names: mods, env: saltenv, exclude: exclude?.flat() };
  return job.files.states(audienceOf(job), chosen);
}

/** As in Salt, a failed state fails the function that ran it, whatever that returns. */
function reported({ exit }: Job, results: JsonObject): JsonObject {
  if (exit && Object.values(results).some(saysFailed)) exit.failed = true;
  return results;
}

function running(doc: string, args: z.ZodType<Selection>, always?: true): Entry {
  return defineEntry({
    doc,
    args,
    readOnly: false,
    runsStates: true,
    async run(plain, given) {
      await plain.files.checkStateTree();
      const job = await begin(plain, { ...given, test: always ?? given.test });
      return reported(plain, await runStates(job, await compile(job, given), job.test));
    },
  });
}

/** Hides what stands under a secret's name, however short it is, unless the result is for the user's own code. */
function shown({ depth, endpoint, inModule }: Job, value: Json): Json {
  return depth && (inModule || !endpoint.sealed) ? value : maskSecretKeys(value);
}

function showing(doc: string, args: z.ZodType<Selection>, view: (states: CompiledStates) => Json): Entry {
  return defineEntry({
    doc,
    args,
    readOnly: true,
    async run(plain, given) {
      const job = await begin(plain, given);
      return shown(job, view(await compile(job, given)));
    },
  });
}

const high = (states: CompiledStates): Json => states.describe();
const low = ({ chunks }: CompiledStates): Json => chunks.map(lowOf);
const named = z.object({ mods, test, ...sources });
const unnamed = z.object({ test, ...sources });
const single = z.object({
  fun: z.string().describe("The state, such as virt.running"),
  name: text.describe("The state's name"),
  test,
  ...common,
});

export const STATE_FUNCTIONS: Readonly<Record<string, Entry>> = {
  "state.apply": running("Run the named SLS files, or with none the top file's.", selection),
  "state.sls": running("Run the named SLS files.", named),
  "state.highstate": running("Run the SLS files that the top file gives the target.", unnamed),
  "state.test": running(
    "As state.apply, always in test mode.",
    z.object({ mods: mods.optional(), ...sources }),
    true,
  ),
  "state.single": defineEntry({
    doc: "Run one state. Further KEY=VALUE arguments are the state's own.",
    args: single.catchall(z.custom<Json>()),
    readOnly: false,
    runsStates: true,
    async run(plain, given) {
      const { fun: written, name, test, pillar, pillarenv } = given;
      const args = pickMembers(given as JsonObject, (key) => !Object.hasOwn(single.shape, key));
      const [, module, fun] = /^([^.]+)\.(.+)$/.exec(written) ?? [];
      if (!module || !fun) throw usageError(`"${written}" is not a state`, "Write it as module.function.");
      const job = await begin(plain, { pillar, pillarenv, test });
      const place = (): undefined => undefined;
      const chunk: Chunk = { id: name, name, sls: null, env: "base", module, fun, args, place };
      return reported(plain, await runStates(job, { chunks: [chunk], excludedGuards: [] }, job.test));
    },
  }),
  "state.show_sls": showing("Show the named SLS files as rendered.", named, high),
  "state.show_highstate": showing("Show the top file's SLS files as rendered.", unnamed, high),
  "state.show_low_sls": showing("List the states of the named SLS files, by their order.", named, low),
  "state.show_lowstate": showing(
    "List the states of the top file's SLS files, by their order.",
    unnamed,
    low,
  ),
  "state.show_top": defineEntry({
    doc: "List the SLS files that the top file gives the target.",
    args: z.object({ saltenv: sources.saltenv, ...common }),
    readOnly: true,
    async run(plain, given) {
      const job = await begin(plain, given);
      const refs = await job.files.top(audienceOf(job), given.saltenv);
      const names = (env: string): string[] => refs.filter((ref) => ref.env === env).map(({ sls }) => sls);
      return Object.fromEntries(refs.map(({ env }) => [env, names(env)]));
    },
  }),
};
