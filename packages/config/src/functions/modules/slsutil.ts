import { posix } from "node:path";
import { isJsonObject, isTruthy, overlay, pickMembers, usageError } from "@spindrift/core";
import { placeVariables } from "../../place.ts";
import {
  anything,
  type Bound,
  define,
  defineTyped,
  off,
  optional,
  type SaltModule,
  text,
  texts,
  whole,
} from "../define.ts";
import { evaluate, readData } from "../evaluate.ts";
import { dataIn } from "../local-files.ts";
import { sandboxed } from "../merging.ts";
import { deserialize, serialize } from "../serializers.ts";
import { requireSource, treeHas } from "../tree-files.ts";

const saltenv = optional(text, "base");
const STRATEGY = "strategy? renderer? merge_lists?";

const renderer = define(
  "Render a file or a text, through jinja|yaml unless its first line or default_renderer says otherwise.",
  { path: optional(text), string: optional(text), default_renderer: optional(text, "jinja|yaml"), saltenv },
  async (caller, { path, string, default_renderer, saltenv }, { kwargs }) => {
    if (!path === !string) throw usageError("slsutil.renderer takes either a path or a string");
    const file = path ? await requireSource(caller, path, saltenv) : undefined;
    const written = file ? dataIn(caller, file) : (string ?? "");
    if (written.trim() === "") return {};
    const pipeline = /^#!(?!\/)([^\n]*)/.exec(written)?.[1] ?? default_renderer;
    const steps = pipeline
      .trim()
      .replace(/^(yaml|json)_jinja$/, "jinja|$1")
      .replace(/\s/g, "");
    if (!/^(jinja|(jinja\|)?(yaml|json))$/.test(steps))
      throw usageError(`the renderer "${steps}" is not supported here`, "There are jinja, yaml and json.");
    if (!steps.startsWith("jinja")) return readData(written, file);
    const name = file ?? ":string:";
    const place = placeVariables({ env: saltenv, sls: "", path: posix.basename(name), file: name });
    const context = isJsonObject(kwargs.context) ? kwargs.context : undefined;
    const variables = overlay(
      place,
      pickMembers(kwargs, (key) => key !== "context"),
      context,
    );
    return caller.render({ source: written, file, variables, saltenv, yaml: steps !== "jinja" });
  },
  { open: true, nature: "renders" },
);

const BANNER = {
  width: optional(whole, 72),
  commentchar: optional(text, "#"),
  borderchar: optional(text, "#"),
  blockstart: optional(text),
  blockend: optional(text),
  title: optional(text, "THIS FILE IS MANAGED BY SALT - DO NOT EDIT"),
  text: optional(
    text,
    "The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning.",
  ),
  newline: off,
};

async function banner({ width, commentchar: edge, ...parts }: Bound<typeof BANNER>): Promise<string> {
  const [left, right] = [edge.trimEnd(), edge.trim()];
  const room = width - left.length - right.length - 2;
  if (room <= 0 || width > 1000) throw usageError(`a banner cannot be ${width} characters wide`);
  async function framed(words: string, method: "center" | "ljust"): Promise<string[]> {
    const values = { words: { value: words.replace(/\s/g, " ") }, room: { value: room } };
    const { value } = await evaluate("(words | wordwrap(room)).splitlines()", values);
    return (texts.read({ value }) ?? []).map((line) => {
      const spare = room - line.length;
      // Python's rule for the odd space.
      const before = method === "center" ? (spare >> 1) + (spare & room & 1) : 0;
      return `${left} ${(" ".repeat(before) + line).padEnd(room)} ${right}`;
    });
  }
  const border = edge + parts.borderchar.slice(0, 1).repeat(room + 2) + right;
  const spacer = edge + " ".repeat(Math.max(0, width - edge.length * 2)) + edge;
  const [title, body] = [await framed(parts.title, "center"), await framed(parts.text, "ljust")];
  const lines = [parts.blockstart ?? [], border, spacer, title, spacer, body, border, parts.blockend ?? []];
  return lines.flat().join("\n") + (parts.newline ? "\n" : "");
}

export const slsutil: SaltModule = {
  renderer,
  merge: sandboxed("slsutil.merge", "Return one mapping laid over another.", `obj_a obj_b ${STRATEGY}`),
  merge_all: sandboxed("slsutil.merge_all", "Merge a list of mappings, the last on top.", `lst ${STRATEGY}`),
  update: sandboxed(
    "slsutil.update",
    "Lay one mapping over another.",
    "dest upd recursive_update? merge_lists?",
  ),
  serialize: define(
    "Write a value as yaml or json.",
    { serializer: text, obj: anything },
    (_caller, { serializer, obj }, { kwargs }) => serialize(serializer, obj, kwargs),
    { open: true },
  ),
  deserialize: defineTyped(
    "Read a text as yaml or json.",
    { serializer: text, stream_or_string: text },
    (_caller, args) => deserialize(args.serializer, args.stream_or_string),
  ),
  banner: define("Write a comment block that says that a file is managed.", BANNER, (_caller, args) =>
    banner(args),
  ),
  boolstr: defineTyped(
    "Return one of two words for a value that is true or false.",
    {
      value: anything,
      true: optional(anything, { value: "true" }),
      false: optional(anything, { value: "false" }),
    },
    (_caller, args) => (isTruthy(args.value.value) ? args.true : args.false),
  ),
  file_exists: define("Say whether a file is under file_roots.", { path: text, saltenv }, (caller, args) =>
    treeHas(caller, args.saltenv, args.path, "isFile"),
  ),
  dir_exists: define("Say whether a folder is under file_roots.", { path: text, saltenv }, (caller, args) =>
    treeHas(caller, args.saltenv, args.path, "isDirectory"),
  ),
  path_exists: define(
    "Say whether a file or folder is under file_roots.",
    { path: text, saltenv },
    (caller, args) => treeHas(caller, args.saltenv, args.path),
  ),
  findup: define(
    "Find the nearest of some files in a folder of file_roots, or in those above it.",
    { startpath: optional(text, ""), filenames: texts, saltenv },
    async (caller, { startpath, filenames, saltenv }) => {
      if (!(await treeHas(caller, saltenv, startpath)))
        throw new Error(`${startpath} is not under file_roots`);
      const steps = posix
        .normalize(startpath)
        .split("/")
        .filter((step) => step !== "" && step !== ".");
      for (let depth = steps.length; depth >= 0; depth--) {
        for (const path of filenames.map((name) => posix.join(...steps.slice(0, depth), name)))
          if (await treeHas(caller, saltenv, path)) return path;
      }
      throw new Error(`there is no ${filenames.join(" or ")} in "${startpath}" or above it`);
    },
  ),
};
