import { Fault, fail, suggestion } from "../errors.ts";
import type { RenderOptions } from "../host.ts";
import type { Builtin } from "../python/signature.ts";
import { Dict, itemsOf, Undefined, type Value } from "../python/values.ts";
import { type ApplyByName, COLLECTION_FILTERS, higherOrderFilters } from "./collections.ts";
import { DATE_FILTERS } from "./dates.ts";
import { PATH_FILTERS } from "./formulas.ts";
import { NETWORK_FILTERS } from "./network.ts";
import { NUMBER_FILTERS } from "./numbers.ts";
import { regexLibrary } from "./regex.ts";
import { SALT_FILTERS } from "./salt.ts";
import { serialFilters } from "./serial.ts";
import { TESTS } from "./tests.ts";
import { TEXT_FILTERS } from "./text.ts";

/** The filters and tests of one render. */
export interface Library {
  readonly apply: ApplyByName;
}

/** `account` charges the render for each value that a filter makes. */
export function createLibrary(options: RenderOptions, account: (value: Value) => Value): Library {
  const library: Library = {
    apply(kind, name, subject, args, keywords) {
      const known = kind === "filter" ? filters : tests;
      const found = known.get(name) ?? fail(`no ${kind} named '${name}'${suggestion(name, known.keys())}`);
      try {
        const result = found(subject, args, keywords);
        const isPassedOn = result === subject && (result instanceof Dict || itemsOf(result));
        return isPassedOn ? result : account(result);
      } catch (error) {
        const isAboutSubject = subject instanceof Undefined;
        if (error instanceof Fault && !isAboutSubject) error.message = `${kind} '${name}': ${error.message}`;
        throw error;
      }
    },
  };
  const regex = regexLibrary();
  const filters: ReadonlyMap<string, Builtin> = new Map([
    ...TEXT_FILTERS,
    ...NUMBER_FILTERS,
    ...COLLECTION_FILTERS,
    ...higherOrderFilters(library.apply, options.allowUndefined),
    ...SALT_FILTERS,
    ...PATH_FILTERS,
    ...NETWORK_FILTERS,
    ...DATE_FILTERS,
    ...serialFilters(options),
    ...regex.filters,
  ]);
  const tests: ReadonlyMap<string, Builtin> = new Map<string, Builtin>([
    ...TESTS,
    ...regex.tests,
    ["filter", (name) => typeof name === "string" && filters.has(name)],
    ["test", (name) => typeof name === "string" && tests.has(name)],
  ]);
  return library;
}
