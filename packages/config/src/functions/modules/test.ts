import { setTimeout } from "node:timers/promises";
import { arrayOf, isTruthy, usageError } from "@spindrift/core";
import { anything, define, defineTyped, number, optional, type SaltModule, text, whole } from "../define.ts";
import { evaluate } from "../evaluate.ts";

const LONGEST_SLEEP_SECONDS = 3600;

const arg = define(
  "Return the arguments.",
  {},
  (_caller, _none, { args, kwargs }) => ({ args: arrayOf(args), kwargs }),
  { rest: 0, open: true },
);

const randomHash = defineTyped(
  "Return the hash of a random number.",
  { size: optional(whole, 9_999_999_999), hash_type: optional(text, "sha256") },
  (_caller, { size, hash_type }) =>
    evaluate("size | random_hash(kind)", { size: { value: size }, kind: { value: hash_type } }),
  { nature: "random" },
);

export const test: SaltModule = {
  ping: define("Return true.", {}, () => true),
  true: define("Return true.", {}, () => true),
  false: define("Return false.", {}, () => false),
  echo: defineTyped("Return the argument.", { text: anything }, (_caller, args) => args.text),
  outputter: defineTyped("Return the argument.", { data: anything }, (_caller, { data }) => data),
  arg,
  arg_clean: arg,
  kwarg: define("Return the named arguments.", {}, (_caller, _none, { kwargs }) => kwargs, { open: true }),
  retcode: define(
    "Return true, and fail unless the code is 0.",
    { code: optional(whole, 42) },
    (caller, { code }) => {
      if (code !== 0) caller.fail?.();
      return true;
    },
  ),
  exception: define(
    "Fail with this message.",
    { message: optional(text, "Test Exception") },
    (_caller, { message }) => {
      throw new Error(message);
    },
  ),
  raise_exception: define(
    "Fail with this kind of exception and message.",
    { name: text },
    (_caller, { name }, { args }) => {
      throw new Error(
        [name, ...args.map((each) => text.read(each) ?? JSON.stringify(each.value))].join(": "),
      );
    },
    { rest: 1, open: true },
  ),
  assertion: define(
    "Fail unless the argument is true.",
    { assertion: anything },
    (_caller, { assertion }) => {
      if (!isTruthy(assertion.value)) throw new Error("the assertion is false");
      return null;
    },
  ),
  sleep: define("Wait for some seconds.", { length: number }, ({ signal }, { length }) => {
    if (length > LONGEST_SLEEP_SECONDS)
      throw usageError(`test.sleep waits at most ${LONGEST_SLEEP_SECONDS} s`);
    return setTimeout(Math.trunc(length) * 1000, true, { signal });
  }),
  random_hash: randomHash,
  rand_str: randomHash,
};
