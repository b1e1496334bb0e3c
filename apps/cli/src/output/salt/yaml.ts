import { isJsonArray, type JsonObject, membersOf } from "@spindrift/core";
import {
  boolYaml11Tag,
  DEFAULT_SCALAR_STYLE_RULES,
  dump,
  floatYaml11Tag,
  intYaml11Tag,
  realMapTag,
  SCALAR_STYLE,
  type ScalarStyleRule,
  timestampTag,
  YAML11_SCHEMA,
} from "js-yaml";
import { type Item, numberText, sortedMembers } from "../values.ts";

// Text is quoted only if PyYAML would read it as something else. js-yaml quotes more, such as `y` and `02:00:00:04:42:19`.
const BOOLEAN = /^(yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF)$/;
const INTEGER = /^[-+]?(0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$/;
const FLOAT =
  /^(([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const DATE =
  /^\d{4}-(\d\d-\d\d|\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?)$/;

/** PyYAML writes no block scalars, and leaves nothing bare that starts as a document marker does. */
const quoteAsPyYaml: ScalarStyleRule = (layout) => {
  if (layout.style === SCALAR_STYLE.PLAIN && /\n|^(---|\.\.\.)/.test(layout.node.value)) {
    layout.style = SCALAR_STYLE.SINGLE_QUOTED;
  }
};

/** js-yaml would write it as an integer. */
class WholeFloat extends String {}

function dumpable({ value, float }: Item): unknown {
  if (typeof value === "number" && float && Number.isSafeInteger(value))
    return new WholeFloat(numberText(value, { float }));
  if (typeof value !== "object" || value === null) return value;
  if (isJsonArray(value)) return membersOf(value).map(dumpable);
  return new Map(sortedMembers(value).map((member) => [member.key, dumpable(member)]));
}

/** PyYAML's text, except that long lines are not folded. It too takes only indents from 2 to 9. */
export function pyYaml(result: JsonObject, indent: number): string {
  const { doubleQuoteForInvisibles, quoteInvalidPlain, fallbackToDoubleQuoted } = DEFAULT_SCALAR_STYLE_RULES;
  return dump(dumpable({ value: result }), {
    schema: YAML11_SCHEMA.withTags(
      realMapTag,
      { ...boolYaml11Tag, checkPattern: (text) => BOOLEAN.test(text) },
      { ...intYaml11Tag, checkPattern: (text) => INTEGER.test(text) },
      {
        ...floatYaml11Tag,
        checkPattern: (text) => FLOAT.test(text),
        identify: (data: unknown) => data instanceof WholeFloat || floatYaml11Tag.identify(data),
        represent: (data: unknown) =>
          data instanceof WholeFloat ? String(data) : floatYaml11Tag.represent(data),
      },
      { ...timestampTag, checkPattern: (text) => DATE.test(text) },
    ),
    scalarStyleRules: [doubleQuoteForInvisibles, quoteAsPyYaml, quoteInvalidPlain, fallbackToDoubleQuoted],
    indent: indent > 1 && indent < 10 ? indent : 2,
    flowLevel: indent < 0 ? 0 : -1,
    seqNoIndent: true,
    noRefs: true,
    lineWidth: -1,
  });
}
