import { fail } from "../errors.ts";
import { hostTyped, type RenderOptions, type TemplateInput } from "../host.ts";
import { withSortedKeys } from "../python/compare.ts";
import { callHost, dumpJson, fromHost, toJson } from "../python/convert.ts";
import { pretty } from "../python/pretty.ts";
import { doubleQuoted, floatText, str } from "../python/print.ts";
import { type Builtin, builtin, table } from "../python/signature.ts";
import {
  asDict,
  asString,
  Dict,
  Instance,
  isNumeric,
  iterate,
  truthy,
  type Value,
  wrongType,
} from "../python/values.ts";
import { indentation } from "./text.ts";
import { toXml } from "./xml.ts";

/** Text, or the output of an imported template. */
function document(value: Value): string {
  return value instanceof Instance ? (value.behaviour.text ?? asString(value)) : asString(value);
}

function loading(format: string, parse: (text: string) => TemplateInput): Builtin {
  return builtin("", (value) => {
    const text = document(value);
    const subject = value instanceof Instance ? value.type : "the text";
    return fromHost(
      callHost(`cannot read ${subject} as ${format}`, () => parse(text)),
      format,
    );
  });
}

const NUMBER = "\0number";

/** `JSON.parse` alone would give 2 for `2.0`, and round a large integer. */
function parseJson(text: string): TemplateInput {
  JSON.parse(text);
  const wrapped = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    /^"|^-?\d{1,15}$/.test(token) ? token : JSON.stringify({ [NUMBER]: token }),
  );
  return JSON.parse(wrapped, (_, value) => {
    const written: unknown = value?.[NUMBER];
    if (typeof written !== "string") return value;
    return hostTyped(
      /[.eE]/.test(written)
        ? { value: Number(written), float: true, written }
        : { value: written, bigint: true },
    );
  });
}

function yamlScalar(value: Value): string {
  if (typeof value === "string") return doubleQuoted(value);
  if (typeof value !== "number")
    return value === null || isNumeric(value) ? `${value}` : wrongType("a scalar", value);
  // YAML 1.1 reads a float only when it has a point.
  return floatText(value)
    .replace(/^(-?\d+)e/, "$1.0e")
    .replace(/inf|nan/, ".$&");
}

/** Filters that read and write JSON, YAML, XML and Python. */
export function serialFilters(options: RenderOptions): ReadonlyMap<string, Builtin> {
  const noYaml = (option: string): never => fail(`YAML needs the '${option}' option of render()`);
  const margin = (indent: Value): string | undefined => (indent === null ? undefined : indentation(indent));
  const { firstRelease = false } = options;
  const prettily = builtin("", pretty);

  function toYaml(value: Value, flowStyle: Value = true): string {
    const [data, flow] = [toJson(firstRelease ? value : withSortedKeys(value)), truthy(flowStyle)];
    const text =
      callHost("cannot write YAML", () => options.dumpYaml?.(data, { flow, indentLists: firstRelease })) ??
      noYaml("dumpYaml");
    return text.trim().replace(/\n\.\.\.$/, "");
  }

  return table({
    dict_to_sls_yaml_params: builtin("flow_style?", (value, flowStyle = false) =>
      toYaml(
        asDict(value)
          .entries()
          .map((entry) => new Dict([entry])),
        flowStyle,
      ),
    ),
    json: builtin("sort_keys? indent?", (value, sortKeys = true, indent = null) =>
      dumpJson(value, { sortKeys: truthy(sortKeys), indent: margin(indent), isAscii: firstRelease }),
    ),
    tojson: builtin(
      "indent? sort_keys? ensure_ascii? separators?",
      (value, indent = null, sortKeys = firstRelease, isAscii = true, separators = null) =>
        dumpJson(value, {
          sortKeys: truthy(sortKeys),
          indent: margin(indent),
          isAscii: truthy(isAscii),
          separators: iterate(separators ?? []).map(asString),
        }).replace(/[<>&']/g, (found) => `\\u00${found.charCodeAt(0).toString(16)}`),
    ),
    load_json: loading("JSON", parseJson),
    load_text: builtin("", document),
    load_yaml: loading("YAML", (text) => (options.parseYaml ? options.parseYaml(text) : noYaml("parseYaml"))),
    pprint: prettily,
    python: prettily,
    xml: builtin("", toXml),
    yaml: builtin("flow_style?", toYaml),
    yaml_dquote: builtin("", (value) => doubleQuoted(str(value))),
    yaml_encode: builtin("", yamlScalar),
    yaml_squote: builtin("", (value) => `'${str(value).replaceAll("'", "''").replace(/\n+/g, "\n$&")}'`),
  });
}
