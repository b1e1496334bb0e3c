import { constants, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { posix } from "node:path";
import { type Json, overlay, unreadable, usageError } from "@spindrift/core";
import { matchesGlob } from "@spindrift/jinja/python";
import { LIMITS } from "../../limits.ts";
import type { Caller } from "../caller.ts";
import {
  type Bound,
  define,
  mapping,
  off,
  on,
  optional,
  type Parameter,
  type SaltFunction,
  type SaltModule,
  type Surplus,
  text,
  texts,
  whole,
} from "../define.ts";
import { bytesIn, dataIn, localPath, statOf, textIn } from "../local-files.ts";
import { mayAccess, runCommand, splitWords, USUAL_SECONDS } from "../process.ts";
import { modeOf, statsOf } from "../stats.ts";
import { usualEnv } from "../tree-files.ts";
import { digestOf } from "./hashutil.ts";

/** A function whose first argument is a path on this host. */
function reader<Of extends Readonly<Record<string, Parameter<unknown>>>>(
  doc: string,
  parameters: Of,
  read: (path: string, args: Bound<Of>) => Json | Promise<Json>,
): SaltFunction {
  const run = (caller: Caller, args: Readonly<Record<string, unknown>>): Json | Promise<Json> =>
    read(localPath(caller, String(args.path)), args as Bound<Of>);
  return define(doc, { path: text, ...parameters }, run, { onHost: true });
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    throw unreadable(folder, error);
  }
}

async function regexOf(pattern: string, ignoreCase = false, multiline = false): Promise<RegExp> {
  return (await import("@spindrift/jinja/python")).compileRegex(pattern, { ignoreCase, multiline });
}

const FIND = {
  name: optional(text, "*"),
  iname: optional(text, "*"),
  regex: optional(text, ""),
  type: optional(text, "fdl"),
  mindepth: optional(whole, 0),
  maxdepth: optional(whole, LIMITS.nesting),
  print: optional(text, "path"),
};

async function find(top: string, options: Bound<typeof FIND>): Promise<string[]> {
  if (!["path", "name"].includes(options.print)) throw usageError("file.find can print only path or name");
  const regex = await regexOf(`^(?:${options.regex})`);
  const found: string[] = [];
  let seen = 0;
  function visit(path: string, depth: number): void {
    if (++seen > LIMITS.foundFiles)
      throw new Error(`${top} holds more than the limit of ${LIMITS.foundFiles} files`);
    const name = posix.basename(path);
    const stats = statOf(path) ?? statOf(path, false);
    if (!stats) return;
    const kind = stats.isDirectory() ? "d" : stats.isFile() ? "f" : "l";
    const fits =
      matchesGlob(name, options.name) && matchesGlob(name.toLowerCase(), options.iname.toLowerCase());
    if (fits && regex.test(name) && options.type.includes(kind) && depth >= options.mindepth)
      found.push(options.print === "name" ? name : path);
    if (depth < options.maxdepth && kind === "d" && (depth === 0 || statOf(path, false)?.isDirectory()))
      for (const inner of namesIn(path)) visit(posix.join(path, inner), depth + 1);
  }
  for (const each of expand(top)) visit(each, 0);
  return found.sort();
}

/** The paths that a glob stands for. */
function expand(pattern: string): string[] {
  if (!/[*?[]/.test(pattern)) return statOf(pattern, false) ? [pattern] : [];
  let paths = ["/"];
  for (const step of pattern.split("/").filter(Boolean)) {
    const fits = (name: string): boolean => matchesGlob(name, step) && (step[0] === "." || name[0] !== ".");
    paths = paths
      .filter((folder) => statOf(folder)?.isDirectory())
      .flatMap((folder) =>
        (/[*?[]/.test(step) ? namesIn(folder).filter(fits) : [step]).map((name) => posix.join(folder, name)),
      );
  }
  return paths.filter((path) => statOf(path, false));
}

async function grep(caller: Caller, path: string, pattern: string, { args }: Surplus): Promise<Json> {
  const options = args.flatMap((member) => {
    const words = splitWords(text.read(member) ?? "");
    if (words.length !== 1) throw usageError("each option of file.grep must be an argument of its own");
    return words;
  });
  const paths = expand(path);
  const { pid, retcode, stdout, stderr } = await runCommand({
    argv: ["grep", ...options, "-e", pattern, "--", ...(paths.length > 0 ? paths : [path])],
    cwd: "/",
    env: caller.globals.env,
    seconds: USUAL_SECONDS,
    signals: [caller.signal, caller.globals.signal],
  });
  if (retcode !== 0) caller.fail?.();
  return { pid, retcode, stdout: stdout.trimEnd(), stderr: stderr.trimEnd() };
}

const hash = reader("Show the hash of a file.", { form: optional(text, "sha256") }, (path, { form }) =>
  digestOf(bytesIn(path), form),
);

const MODES = new Map([
  ["f", constants.F_OK],
  ["r", constants.R_OK],
  ["w", constants.W_OK],
  ["x", constants.X_OK],
]);

export const file: SaltModule = {
  file_exists: reader("Say whether a file is on this host.", {}, (path) => statOf(path)?.isFile() === true),
  directory_exists: reader(
    "Say whether a folder is on this host.",
    {},
    (path) => statOf(path)?.isDirectory() === true,
  ),
  is_link: reader(
    "Say whether a path is a symbolic link.",
    {},
    (path) => statOf(path, false)?.isSymbolicLink() === true,
  ),
  path_exists_glob: reader("Say whether a glob matches any path.", {}, (path) => expand(path).length > 0),
  access: reader(
    "Say whether a path exists (f), or may be read, written or run (r, w, x).",
    { mode: text },
    (path, { mode }) => {
      const wanted = MODES.get(mode);
      if (wanted === undefined) throw usageError("the mode must be f, r, w or x");
      return mayAccess(path, wanted);
    },
  ),
  read: define(
    "Show the text of a file on this host.",
    { path: text },
    (caller, { path }) => dataIn(caller, localPath(caller, path)),
    { onHost: true },
  ),
  readdir: reader("List a folder, with . and ..", {}, (path) => [".", "..", ...namesIn(path)]),
  readlink: reader("Show where a symbolic link leads.", { canonicalize: off }, (path, { canonicalize }) => {
    if (!statOf(path, false)?.isSymbolicLink()) throw new Error(`${path} is not a symbolic link`);
    return canonicalize ? realpathSync(path) : readlinkSync(path);
  }),
  find: reader("List what is under a folder, by name, type and depth.", FIND, find),
  get_hash: hash,
  get_sum: hash,
  get_mode: reader("Show the permissions of a path, such as 0644.", { follow_symlinks: on }, (path, args) => {
    const stats = statOf(path, args.follow_symlinks);
    if (!stats) throw new Error(`${path} does not exist`);
    return modeOf(stats);
  }),
  stats: define(
    "Show the owner, size, times and type of a path.",
    { path: text, hash_type: optional(text), follow_symlinks: on },
    async (caller, { path: written, hash_type, follow_symlinks }) => {
      const path = localPath(caller, written);
      const stats = await statsOf(path, follow_symlinks, caller.globals.env);
      return hash_type ? { ...stats, sum: await digestOf(bytesIn(path), hash_type) } : stats;
    },
    { onHost: true },
  ),
  grep: define(
    "Run grep on the files that a glob matches, and show its exit code and outputs.",
    { path: text, pattern: text },
    (caller, { path, pattern }, surplus) => grep(caller, localPath(caller, path), pattern, surplus),
    { onHost: true, rest: 2 },
  ),
  contains: reader(
    "Say whether a file holds a text.",
    { text },
    (path, args) => statOf(path) !== undefined && textIn(path).includes(args.text.trim()),
  ),
  contains_regex: reader("Say whether a line of a file matches.", { regex: text }, async (path, args) => {
    const regex = await regexOf(args.regex);
    return (
      statOf(path) !== undefined &&
      textIn(path)
        .split("\n")
        .some((line) => regex.test(line))
    );
  }),
  search: reader(
    "Say whether a regular expression is found in a file.",
    {
      pattern: text,
      flags: optional(texts, ["8"]),
      bufsize: optional(text),
      ignore_if_missing: off,
      multiline: off,
    },
    async (path, { pattern, flags, ignore_if_missing, multiline }) => {
      if (ignore_if_missing && !statOf(path)) return false;
      const has = (name: string, bit: number): boolean =>
        flags.some((flag) => flag.toUpperCase() === name || (Number(flag) & bit) !== 0);
      const source = has("DOTALL", 16) ? `(?s)${pattern}` : pattern;
      return (await regexOf(source, has("IGNORECASE", 2), multiline || has("MULTILINE", 8))).test(
        textIn(path),
      );
    },
  ),
  basename: define("Show the last part of a path.", { path: text }, (_caller, { path }) =>
    path.slice(path.lastIndexOf("/") + 1),
  ),
  dirname: define("Show all but the last part of a path.", { path: text }, (_caller, { path }) =>
    path.slice(0, path.lastIndexOf("/") + 1).replace(/(?<=[^/])\/+$/, ""),
  ),
  normpath: define("Tidy the dots and slashes of a path.", { path: text }, (_caller, { path }) =>
    posix.normalize(path).replace(/(?<=.)\/$/, ""),
  ),
  join: define(
    "Join the parts of a path. An absolute part starts it again.",
    { first: text },
    (_caller, { first }, { args }) =>
      args.reduce((path, member) => {
        const part = text.read(member);
        if (part === undefined) throw usageError("each part of a path must be text");
        if (part.startsWith("/")) return part;
        return path === "" || path.endsWith("/") ? path + part : `${path}/${part}`;
      }, first),
    { rest: 1 },
  ),
  apply_template_on_contents: define(
    "Render a text with Jinja.",
    {
      contents: text,
      template: optional(text, "jinja"),
      context: optional(mapping),
      defaults: optional(mapping),
      saltenv: optional(text),
    },
    (caller, { contents, template, context, defaults, saltenv }) => {
      if (template !== "jinja")
        throw usageError(`the template engine "${template}" is not supported`, "Use jinja.");
      return caller.render({
        source: contents,
        variables: overlay(defaults, context),
        saltenv: usualEnv(caller, saltenv),
      });
    },
    { nature: "renders" },
  ),
};
