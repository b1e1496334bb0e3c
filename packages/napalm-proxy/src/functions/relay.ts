// A module may hand Python functions to a template. They stay in the worker, where the module's thread runs each in turn.
import {
  type Json,
  type JsonObject,
  type ModuleRequest,
  membersOf,
  objectOf,
  type Typed,
} from "@spindrift/core";
import type { Question } from "../api/wire.ts";

type Asked<About> = Extract<Question, { about: About }>;

/** What the module is to hear next: a function to run, or the result. */
interface Turn {
  resolve(step: Typed): void;
  reject(error: unknown): void;
}

export function createRelay(job: ModuleRequest): {
  start(question: Asked<"function">): Promise<Typed>;
  resume(question: Asked<"helper">): Promise<Typed>;
} {
  const waiting = new Map<number, (question: Asked<"helper">, next: Turn) => void>();
  let calls = 0;
  return {
    start: ({ name, args, kwargs, helpers }) =>
      new Promise((resolve, reject) => {
        let turn: Turn = { resolve, reject };
        const callBack = (helper: string) => (args: readonly Json[], kwargs: JsonObject) =>
          new Promise<Typed>((give, refuse) => {
            waiting.set(++calls, ({ returned, error }, next) => {
              turn = next;
              if (error === undefined) give(membersOf(returned)[0] ?? { value: null });
              else refuse(new Error(error));
            });
            turn.resolve({ value: { helper, call: calls, args, kwargs } });
          });
        job
          .callTyped(name, args, kwargs, Object.fromEntries(helpers.map((each) => [each, callBack(each)])))
          .then(
            (result) => turn.resolve({ value: objectOf([{ ...result, key: "result" }]) }),
            (error) => turn.reject(error),
          );
      }),
    resume: (question) =>
      new Promise((resolve, reject) => {
        waiting.get(question.call)?.(question, { resolve, reject });
        waiting.delete(question.call);
      }),
  };
}
