import { isJsonArray, type Json, type Member, membersOf } from "@spindrift/core";
import { DUMP_SCHEMA, dump, floatCoreTag, floatYaml11Tag, realMapTag } from "js-yaml";

export interface DumpOptions {
  /** Everything on one line, in brackets. */
  readonly flow?: boolean | undefined;
  /** Spaces for each level. Default: 2. */
  readonly indent?: number | undefined;
  /** Whether a list stands further in than its key. Default: true. */
  readonly indentLists?: boolean | undefined;
}

class WholeFloat {
  readonly text: string;

  constructor(value: number) {
    this.text = value.toFixed(1);
  }
}

function typed({ value, float }: Omit<Member, "key">): unknown {
  if (typeof value === "number" && float && Number.isSafeInteger(value)) return new WholeFloat(value);
  if (typeof value !== "object" || value === null) return value;
  const members = membersOf(value);
  return isJsonArray(value) ? members.map(typed) : new Map(members.map((one) => [one.key, typed(one)]));
}

/** YAML that Salt reads back as the same value. It ends with a newline. */
export function dumpYaml(
  value: Json,
  { flow = false, indent = 2, indentLists = true }: DumpOptions = {},
): string {
  // This schema quotes any text that YAML 1.1 or 1.2 would take for something else.
  const schema = DUMP_SCHEMA.withTags(realMapTag, {
    ...floatYaml11Tag,
    checkPattern: (text) => floatYaml11Tag.checkPattern(text) || floatCoreTag.checkPattern(text),
    identify: (data: unknown) => data instanceof WholeFloat || floatYaml11Tag.identify(data),
    represent: (data: unknown) => (data instanceof WholeFloat ? data.text : floatYaml11Tag.represent(data)),
  });
  return dump(typed({ value }), {
    schema,
    indent,
    seqNoIndent: !indentLists,
    flowLevel: flow ? 0 : -1,
    lineWidth: -1,
    noRefs: true,
  });
}
