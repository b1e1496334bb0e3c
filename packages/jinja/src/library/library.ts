import { Fault, fail, suggestion } from "../errors.ts";
import type { RenderOptions } from "../host.ts";
import { getItem } from "../python/access.ts";
import { type Builtin, builtin, call, table } from "../python/signature.ts";
import {
  Dict,
  itemsOf,
  iterate,
  type Keywords,
  type Task,
  truthy,
  Undefined,
  type Value,
} from "../python/values.ts";
import { type ApplyByName, COLLECTION_FILTERS, higherOrderFilters } from "./collections.ts";
import { DATE_FILTERS } from "./dates.ts";
import { PATH_FILTERS } from "./formulas.ts";
import { HASH_FILTERS } from "./hashes.ts";
import { htmlFilters, stripTags } from "./html.ts";
import { ITERTOOLS_FILTERS } from "./itertools.ts";
import { NETWORK_FILTERS } from "./network.ts";
import { NUMBER_FILTERS } from "./numbers.ts";
import { jsonQuery } from "./query.ts";
import { RANDOM_FILTERS } from "./random.ts";
import { regexLibrary } from "./regex.ts";
import { SALT_DATA_FILTERS } from "./salt-data.ts";
import { SALT_TEXT_FILTERS } from "./salt-text.ts";
import { serialFilters } from "./serial.ts";
import { TESTS } from "./tests.ts";
import { textFilters } from "./text.ts";
import { createWatchdog } from "./watchdog.ts";

type Kind = "filter" | "test";

/** These read the machine that renders, so the host answers them, as `salt['filters.NAME']`. */
const HOST_FILTERS =
  "dns_check file_hashsum get_uid http_query is_bin_file is_empty is_text_file list_files which";

/** What the filters need of the render that they run in. */
export interface Surroundings {
  readonly options: RenderOptions;
  readonly newline: string;
  /** Charges the render for a value that a filter made. */
  account(value: Value): Value;
  /** Makes an undefined value lenient, if the render allows them. */
  loosen(value: Value): Value;
  /** The variable `salt`. */
  salt(): Value;
}

/** The filters and tests of one render. */
export interface Library {
  apply(...application: Parameters<ApplyByName>): Task<Value>;
  whyMissing(kind: Kind, name: string): string | undefined;
}

export function createLibrary({ options, newline, account, loosen, salt }: Surroundings): Library {
  function whyMissing(kind: Kind, name: string): string | undefined {
    const known = kind === "filter" ? [filters, waiting] : [tests];
    if (known.some((names) => names.has(name))) return undefined;
    if (kind === "test" && name === "escaped")
      return "the test 'escaped' is not supported, since no text is marked as HTML. Use the filter 'escape' where it is needed";
    return `no ${kind} named '${name}'${suggestion(
      name,
      known.flatMap((names) => [...names.keys()]),
    )}`;
  }

  function blamed(error: unknown, kind: Kind, name: string, subject: Value): unknown {
    const isAboutSubject = subject instanceof Undefined;
    if (error instanceof Fault && !isAboutSubject) error.message = `${kind} '${name}': ${error.message}`;
    return error;
  }

  const applyAtOnce: ApplyByName = (kind, name, subject, args, keywords) => {
    const found = (kind === "filter" ? filters : tests).get(name) ?? fail(`${whyMissing(kind, name)}`);
    try {
      const result = found(subject, args, keywords);
      const isPassedOn = result === subject && (result instanceof Dict || itemsOf(result));
      return isPassedOn ? result : account(result);
    } catch (error) {
      throw blamed(error, kind, name, subject);
    }
  };

  function* apply(
    kind: Kind,
    name: string,
    subject: Value,
    args: readonly Value[],
    keywords: Keywords,
  ): Task<Value> {
    const [inner] = args;
    if (kind === "filter" && name === "map" && typeof inner === "string" && waiting.has(inner)) {
      const results: Value[] = [];
      for (const item of truthy(subject) ? iterate(subject) : [])
        results.push(yield* apply(kind, inner, item, args.slice(1), keywords));
      return account(results);
    }
    const found = kind === "filter" && waiting.get(name);
    if (!found) return applyAtOnce(kind, name, subject, args, keywords);
    try {
      return account(yield* found(subject, args, keywords));
    } catch (error) {
      throw blamed(error, kind, name, subject);
    }
  }

  function fromHost(name: string): Builtin<Value, Task<Value>> {
    return (subject, args, keywords) => {
      if (salt() instanceof Undefined) fail("it reads this host, which this template may not do");
      return call(getItem(salt(), `filters.${name}`), [subject, ...args], keywords);
    };
  }

  const bounded = createWatchdog();
  const regex = regexLibrary(bounded);
  /** The filters that wait for the host, or for a library to load. */
  const waiting = table<Value, Task<Value>>({
    json_query: builtin("expr", (value, query) => jsonQuery(value, query, bounded)),
    striptags: builtin("", stripTags),
    ...Object.fromEntries(HOST_FILTERS.split(" ").map((name) => [name, fromHost(name)])),
  });
  const filters: ReadonlyMap<string, Builtin> = new Map([
    ...textFilters(newline, bounded),
    ...htmlFilters(bounded),
    ...NUMBER_FILTERS,
    ...COLLECTION_FILTERS,
    ...higherOrderFilters(applyAtOnce, loosen),
    ...SALT_DATA_FILTERS,
    ...SALT_TEXT_FILTERS,
    ...HASH_FILTERS,
    ...RANDOM_FILTERS,
    ...ITERTOOLS_FILTERS,
    ...PATH_FILTERS,
    ...NETWORK_FILTERS,
    ...DATE_FILTERS,
    ...serialFilters(options),
    ...regex.filters,
  ]);
  const tests: ReadonlyMap<string, Builtin> = new Map<string, Builtin>([
    ...TESTS,
    ...regex.tests,
    ["filter", (name) => typeof name === "string" && !whyMissing("filter", name)],
    ["test", (name) => typeof name === "string" && tests.has(name)],
  ]);
  return { apply, whyMissing };
}

/** What a template that uses this filter or test would fail with, or undefined if there is such a one. */
export function whyMissing(kind: Kind, name: string): string | undefined {
  const same = (value: Value): Value => value;
  const idle = { options: {}, newline: "\n", account: same, loosen: same, salt: () => null };
  return createLibrary(idle).whyMissing(kind, name);
}
