// Values carry no tags, so a spelling travels beside its value, in the collection or the variable that holds it. Where it
// cannot be followed, the render warns.
import { TemplateError } from "../errors.ts";
import type { RenderOptions, Respelling } from "../host.ts";
import { printed as printedText, str } from "../python/print.ts";
import { type Held, leavesOf, spell } from "../python/spellings.ts";
import { itemsOf, type Spelling, type Value } from "../python/values.ts";
import { endsInComment, withoutComments } from "./context.ts";
import { tellMade } from "./derived.ts";
import { Nulls } from "./nulls.ts";

interface Place {
  readonly template: string | undefined;
  readonly line: number;
}

/** These take a number as a number, so what they give has no spelling to keep. */
const COMPUTING =
  /^(abs|avg|count|date_format|filesizeformat|float|human_to_bytes|index|int|length|rand_str|random_hash|random_str|range|round|skip|strftime|sum|(str_)?to_num|to_bool|-|\*\*|\/+)$/;
/** These move whole entries, which have their spellings with them. */
const KEEPING = /^(dictsort|items|namespace|update)$/;
const SERIALIZING = /^(dict_to_sls_yaml_params|json|tojson|pprint|python|xml|yaml|yaml_encode|repr)$/;
const REACHING = /^(compare_dicts|flatten|from_entries|groupby|json_query|map|traverse)$/;
const RESHAPING =
  /^(batch|combinations.*|groupby|json_query|permutations|popitem|product|slice|to_entries|zip.*)$/;
const NUMBER_FIELD = /%[-+ #\d.]*[diouxXeEfFgG]|\{[^{}]*:[^{}]*[\dbdoxXeEfFgGn%]\}/g;

export class Fidelity {
  /** Numbers that went where they could not be followed. An equal one without a spelling may be one of them. */
  readonly #strays = new Map<Value, Spelling>();
  /** A module's output and a captured block may be thrown away, so these are judged at the end. */
  readonly #refused = new Map<string, TemplateError>();
  readonly #warned = new Set<string>();
  readonly #nulls: Nulls | undefined;
  readonly #options: RenderOptions;
  readonly #place: Place;

  constructor(options: RenderOptions, place: Place) {
    this.#options = options;
    this.#place = place;
    this.#nulls = options.refuseNull ? new Nulls() : undefined;
  }

  /** Follows spellings into what an operator, a filter or a function made, and gives the result's own. */
  made(name: string, result: Value, inputs: readonly Held[]): Spelling | undefined {
    tellMade(this.#options, name, result, inputs);
    if (typeof result === "string") this.madeElsewhere(result, inputs);
    if (COMPUTING.test(name) || KEEPING.test(name) || typeof result === "boolean") return undefined;
    if (typeof result === "string") return this.#madeText(name, result, inputs);
    if (result === null) return this.#stray(inputs.slice(1));
    if (result === inputs[0]?.[0] && typeof result === "object") return this.#stray(inputs.slice(1));
    const isComputed = name === "map" ? COMPUTING.test(str(inputs[1]?.[0] ?? "")) : /^[+*%]$/.test(name);
    if (isComputed && (name === "map" || typeof result !== "object")) return undefined;
    const isReshaped =
      RESHAPING.test(name) ||
      (name === "map" && itemsOf(result)?.some((item) => typeof item === "string") === true);
    return this.#moved(result, leavesOf(inputs, REACHING.test(name) ? undefined : 1), isReshaped);
  }

  /** Notes text from a macro or a host's function, which get their arguments with the spellings. */
  madeElsewhere(result: string, inputs: readonly Held[]): void {
    this.#nulls?.made(result, inputs);
  }

  #stray(values: readonly Held[]): undefined {
    for (const [value, spelt] of leavesOf(values, 1)) if (spelt) this.#strays.set(value, spelt);
    return undefined;
  }

  /** A value that was picked or reordered keeps its spelling, if no equal one is written otherwise. */
  #moved(result: Value, sources: readonly Held[], isReshaped: boolean): Spelling | undefined {
    if (!sources.some(([, spelt]) => spelt)) return undefined;
    const known = new Map<Value, Spelling | undefined>();
    for (const [value, spelt] of sources) {
      const rival = known.get(value);
      if (known.has(value) && rival?.written !== spelt?.written) this.#stray([[value, rival ?? spelt]]);
      known.set(value, !known.has(value) || rival?.written === spelt?.written ? spelt : undefined);
    }
    if (typeof result !== "object") return known.get(result);
    const items = itemsOf(result);
    for (const [index, item] of items?.entries() ?? []) {
      const spelt = known.get(item);
      if (items && spelt) spell(items, BigInt(index), spelt);
    }
    // What is nested or turned into text, as by `groupby` or `map('string')`, is not followed.
    if (items && !isReshaped) return undefined;
    for (const [, spelt] of sources)
      if (spelt) this.#strays.set(spelt.value, spelt).set(spelt.printed, spelt);
    return undefined;
  }

  #madeText(name: string, result: string, inputs: readonly Held[]): Spelling | undefined {
    const [[subject, own] = [null, undefined]] = inputs;
    if (result === subject) return own;
    if (name === "string" && own && typeof subject !== "boolean") return { ...own, value: result };
    const isFormat = /^(%|format)$/.test(name) && typeof subject === "string";
    const textFields = isFormat ? subject.replace(NUMBER_FIELD, "") : "";
    if (isFormat && !own && !/[%{]/.test(textFields)) return undefined;
    // The arguments of most filters are widths and counts, which do not become text.
    const used = isFormat || /^([~+]|join|replace)$/.test(name) ? inputs : inputs.slice(0, 1);
    const isSerial = SERIALIZING.test(name) || name === "string";
    const isText = isSerial || isFormat || /^(~|join)$/.test(name);
    const isCertain = !isSerial && (!isFormat || textFields === subject);
    let lost: Spelling | undefined;
    for (const [value, spelt] of leavesOf(used, isText ? undefined : 0)) {
      const origin = spelt ?? this.#strays.get(value);
      if (!origin || (typeof value === "boolean" && !(this.#options.deviceConfig && /^(~|join)$/.test(name))))
        continue;
      if (!isSerial && result.includes(origin.written) && !origin.isLost) continue;
      if (isText && !isSerial && !result.includes(str(value))) continue;
      const isDirect = name === "join" ? used.length < 3 && itemsOf(subject)?.includes(value) : true;
      this.#warn(origin, spelt && isDirect && (isCertain || isSerial) ? "changed" : "doubted");
      if (spelt && isCertain && isDirect && typeof value !== "boolean" && result.includes(spelt.printed))
        lost ??= { ...spelt, value: result, isLost: true };
    }
    return lost;
  }

  /** The text to print for a value. */
  print([value, spelt]: Held, outputSoFar: string, isWholeYamlValue: () => boolean): string {
    const { template, line } = this.#place;
    const { deviceConfig = false } = this.#options;
    const text = this.#options.firstRelease ? str(value) : printedText(value);
    if (typeof value === "boolean")
      return spelt && (deviceConfig || isWholeYamlValue()) ? spelt.written : text;
    const isCollection = typeof value === "object" && value !== null;
    if (isCollection) this.made("repr", text, [[value, undefined]]);
    const isNull = this.#nulls?.has(isCollection ? text : value);
    const origin = spelt ?? this.#strays.get(value);
    if ((isNull || origin) && !endsInComment(outputSoFar, deviceConfig)) {
      const refusal = isNull ? NULL_REFUSAL : spelt?.isLost && lostRefusal(spelt);
      if (refusal && !this.#refused.has(text))
        this.#refused.set(text, new TemplateError(refusal.reason, template, line, { hint: refusal.hint }));
      if (!refusal && origin) this.#warn(origin, spelt ? "kept" : "doubted");
    }
    return spelt && !spelt.isLost ? spelt.written : text;
  }

  /** Throws if something that must not be printed stands in the output, outside a comment. */
  check(output: string): void {
    if (this.#refused.size === 0) return;
    const { deviceConfig = false } = this.#options;
    const kept = withoutComments(output, deviceConfig);
    for (const [printed, error] of this.#refused) {
      const text = withoutComments(printed, deviceConfig).trim();
      if (text && (kept.includes(text) || kept.includes(text.toUpperCase()))) throw error;
    }
  }

  #warn({ path, written, printed }: Spelling, outcome: Respelling["outcome"]): void {
    const { template, line } = this.#place;
    const key = JSON.stringify([path, written, outcome]);
    if (!this.#warned.has(key))
      this.#options.onRespelling?.({ path, written, printed, outcome, template, line });
    this.#warned.add(key);
  }
}

const NULL_REFUSAL = {
  reason: "a value that is null would be printed as None",
  hint: "Set it, test it with `if`, or give `default('…', true)`.",
};

function lostRefusal({ path }: Spelling): typeof NULL_REFUSAL {
  return {
    reason: `${path} is read as a number, and would not be printed as it is written`,
    hint: "Put the value in quotes to keep it as written, or add `| int` or `| float` for the number.",
  };
}
