// A run's results, in the form that Salt returns them.
import type { Chunk } from "@spindrift/config";
import { type Json, type JsonObject, membersOf, withMembers } from "@spindrift/core";
import { isOn } from "../../runtime/guards.ts";
import type { Job, StateResult } from "../job/job.ts";
import { failedState } from "./results.ts";

const UNFINISHED = "The run was stopped during this state, so its outcome is unknown";
const HIDDEN = "**********";

/** A state that has begun. */
export interface Line {
  /** Salt numbers each call, so a state that is called again leaves a gap in `__run_num__`. */
  renumber(): void;
  end(outcome: StateResult): void;
}

export interface Report {
  readonly results: ReadonlyMap<string, JsonObject>;
  begin(chunk: Chunk): Line;
}

export function createReport({ session, stateRun }: Job): Report {
  const results = stateRun?.results ?? new Map<string, JsonObject>();
  let calls = 0;
  function begin({ id, name, module, fun, sls, args }: Chunk): Line {
    const tagWith = (suffix: string): string => [module, id + suffix, name, fun].join("_|-");
    // One state's result must not hide another's.
    const tag = results.has(tagWith("")) ? tagWith(` (${results.size})`) : tagWith("");
    const began = performance.now();
    const started = timeOfDay(session.clock.now());
    let number = calls++;
    const end = (outcome: StateResult): void => {
      const { comment, changes } = outcome;
      results.set(tag, {
        ...outcome,
        name: outcome.name ?? name,
        ...(isOn(args.no_log) && { name: HIDDEN, comment: hidden(comment), changes: hidden(changes) }),
        __sls__: sls,
        __run_num__: number,
        start_time: started,
        __id__: id,
        duration: Number((performance.now() - began).toFixed(3)),
      });
    };
    end(failedState(UNFINISHED));
    return {
      end,
      renumber() {
        number = calls++;
      },
    };
  }
  return { results, begin };
}

function hidden(value: Json): Json {
  if (typeof value !== "object" || value === null) return value ? HIDDEN : value;
  return withMembers(
    value,
    membersOf(value).map((member) => ({ key: member.key, value: hidden(member.value) })),
  );
}

/** Local time, with Python's six digits of fraction. */
function timeOfDay(now: number): string {
  const date = new Date(now);
  return `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, "0")}000`;
}
