// Salt's `module` states, which run a target's functions from an SLS file.
import { isJsonObject, type Json, type JsonObject, type Operation } from "@spindrift/core";
import * as z from "zod";
import { gate } from "../../../runtime/gate.ts";
import { argumentsFor, audienceOf, callWithin, inDriverJob, requestOf } from "../../job/calls.ts";
import {
  type FunctionCall,
  inTestMode,
  type Job,
  type ScriptedState,
  type StateResult,
  saysFailed,
} from "../../job/job.ts";
import { isGuardRefusal } from "../results.ts";
import { isNewSpelling, moduleCalls } from "./module-calls.ts";

/** Salt's rule, which looks for `result` and `retcode` at any depth, and the driver's own. */
function hasFailed({ table }: Job, { name }: FunctionCall, result: Json): boolean {
  const failsWithin = (value: Json): boolean =>
    isJsonObject(value) &&
    (value.result === false || (value.retcode ?? 0) !== 0 || Object.values(value).some(failsWithin));
  if (table.functions.get(name)?.declared?.hasFailed?.(result)) return true;
  return result === false || saysFailed(result) || failsWithin(result);
}

/** Test mode calls nothing, but is refused wherever `protect` would refuse the call. */
async function rehearse(plain: Job, call: FunctionCall): Promise<void> {
  const entry = plain.table.functions.get(call.name);
  if (!entry?.declared?.destroys) return;
  const { declared } = entry;
  const args = argumentsFor(plain.session, call.name, entry, call);
  await inDriverJob(plain, async (job, link) => {
    const destroys = async (op: Operation): ReturnType<NonNullable<typeof declared.destroys>> =>
      (await declared.destroys?.(link.client, { ...requestOf(job, op, true), args })) ?? [];
    try {
      await gate(job.session, job, {
        doing: call.name,
        effect: "rehearses",
        target: link,
        destroys,
        run: async () => undefined,
      });
    } catch (error) {
      if (isGuardRefusal(error) || job.signal.aborted) throw error;
      // What it acts on may be something that an earlier state has yet to make.
      link.log.info(`What ${call.name} would destroy is not known yet: ${job.session.explain(error)}`);
    }
  });
}

/** What a function threw, for its state's comment. A stop, or a guard's refusal, is thrown on. */
function reasonFor({ signal, session }: Job, error: unknown): string {
  if (signal.aborted || isGuardRefusal(error)) throw error;
  return session.explain(error);
}

async function runOld(job: Job, call: FunctionCall): Promise<StateResult> {
  const subject = `Module function ${call.name}`;
  if (inTestMode(job)) return { changes: {}, result: null, comment: `${subject} is set to execute` };
  try {
    const ret = await callWithin(job, call.name, call);
    return { changes: { ret }, result: !hasFailed(job, call, ret), comment: `${subject} executed` };
  } catch (error) {
    return {
      changes: {},
      result: false,
      comment: `${subject} threw an exception. Exception: ${reasonFor(job, error)}`,
    };
  }
}

async function runNew(job: Job, calls: readonly FunctionCall[]): Promise<StateResult> {
  if (inTestMode(job)) {
    // Salt prints its test for a plural.
    const subject = `Function${calls.length > 1 ? "True" : ""}`;
    return {
      changes: {},
      result: null,
      comment: `${subject} ${calls.map(({ name }) => name).join(", ")} to be executed.`,
    };
  }
  const changes = new Map<string, Json>();
  const failures: string[] = [];
  const successes: string[] = [];
  for (const call of calls) {
    const { key } = call;
    let result: Json;
    try {
      result = await callWithin(job, call.name, call);
    } catch (error) {
      if (changes.size === 0) reasonFor(job, error);
      job.signal.throwIfAborted();
      failures.push(`'${key}' failed: ${job.session.explain(error)}`);
      break;
    }
    const said = (usual: string): Promise<string> =>
      asPython(job, isJsonObject(result) ? (result.comment ?? usual) : result);
    if (!hasFailed(job, call, result)) {
      successes.push(`${key}: ${await said("Success")}`);
      changes.set(key, result);
    } else {
      failures.push(`'${key}'${result === false ? "" : " failed"}: ${await said("(error message N/A)")}`);
    }
  }
  const comment = [...failures, ...successes].join(", ");
  return { changes: Object.fromEntries(changes), result: failures.length === 0, comment };
}

async function asPython(job: Job, value: Json): Promise<string> {
  return typeof value === "string"
    ? value
    : job.files.render(audienceOf(job), "{{ value | string }}", { value });
}

async function run(plain: Job, named: JsonObject): Promise<StateResult> {
  const calls = moduleCalls(plain.table.functions, named);
  if (inTestMode(plain)) for (const call of calls) await rehearse(plain, call);
  const [first] = calls;
  if (first && !isNewSpelling(named)) return runOld(plain, first);
  // As one job, so that a failure also discards what an earlier function has loaded.
  const about = { hasFailed: ({ result }: StateResult) => result === false };
  const outcome = await (calls.length > 1
    ? inDriverJob(plain, (job) => runNew(job, calls), about)
    : runNew(plain, calls));
  return { ...outcome, name: calls.map(({ key }) => key) };
}

const args = z.looseObject({});
const running: ScriptedState = {
  doc: "Run functions of the target: the one that `name` names, or each that is written as an argument.",
  args,
  calls: moduleCalls,
  run,
};
const waiting: ScriptedState = {
  doc: "As module.run, but only when a state under `watch` or `listen` has changed.",
  args,
  calls: moduleCalls,
  run: async () => ({ changes: {}, result: true, comment: "" }),
};

export const MODULE_STATES: Readonly<Record<string, ScriptedState>> = {
  // Uyuni and SUSE Manager write this for the old spelling, whichever Salt runs it.
  "mgrcompat.module_run": running,
  "module.run": running,
  "module.wait": waiting,
  "module.watch": waiting,
  "module.mod_watch": running,
};
