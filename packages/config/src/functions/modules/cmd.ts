import { constants } from "node:fs";
import { homedir, userInfo } from "node:os";
import { isAbsolute } from "node:path";
import {
  type Environment,
  isJsonArray,
  isJsonObject,
  isTruthy,
  type Json,
  membersOf,
  usageError,
} from "@spindrift/core";
import type { Caller } from "../caller.ts";
import {
  anything,
  type Bound,
  define,
  number,
  off,
  on,
  optional,
  type SaltFunction,
  type SaltModule,
  text,
  texts,
  truth,
} from "../define.ts";
import { statOf } from "../local-files.ts";
import {
  type Finished,
  findProgram,
  mayAccess,
  runCommand,
  searchPath,
  splitWords,
  USUAL_SECONDS,
} from "../process.ts";

const LOCALE =
  "CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION";
/** To pass over one of these would run something other than what was asked for. */
const UNSUPPORTED = ["group", "template", "bg", "use_vt", "password", "encoded_cmd", "output_encoding"];

const OPTIONS = {
  cmd: anything,
  cwd: optional(text),
  stdin: optional(text),
  runas: optional(text),
  shell: optional(text),
  python_shell: optional(truth),
  env: optional(anything),
  clean_env: off,
  rstrip: on,
  umask: optional(text),
  hide_output: off,
  timeout: optional(number, USUAL_SECONDS),
  reset_system_locale: on,
  ignore_retcode: off,
  redirect_stderr: optional(truth),
  raise_err: off,
  prepend_path: optional(text),
  success_retcodes: optional(texts, []),
  success_stdout: optional(texts, []),
  success_stderr: optional(texts, []),
};
type Options = Bound<typeof OPTIONS>;

/** The user's own environment and what the call adds. Nothing comes from pillar, sdb or a provider. */
function environmentOf({ globals }: Caller, options: Options): Environment {
  const layers = [options.env?.value || []].flat();
  if (!layers.every(isJsonObject)) throw usageError("env must be a mapping, or a list of mappings");
  const added = layers.flatMap(membersOf).map((member) => [member.key, text.read(member) ?? ""]);
  const locale = options.reset_system_locale
    ? [...LOCALE.split(" ").map((part) => `LC_${part}`), "LANGUAGE"]
    : [];
  const env: Environment = {
    ...(!options.clean_env && globals.env),
    ...Object.fromEntries([...locale.map((name) => [name, "C"]), ...added]),
  };
  return { ...env, PATH: [options.prepend_path ?? [], searchPath(env)].flat().join(":") };
}

function folderOf({ globals }: Caller, cwd: string | undefined): string {
  const home = globals.env.HOME || homedir();
  if (!cwd) return mayAccess(home, constants.R_OK) ? home : "/";
  if (isAbsolute(cwd) && statOf(cwd)?.isDirectory()) return cwd;
  throw usageError(`the cwd ${cwd} is not the absolute path of a folder`);
}

function wordsOf(caller: Caller, { cmd, shell, python_shell }: Options, alwaysShell: boolean): string[] {
  const words = texts.read(cmd);
  if (!words || words.join("").trim() === "")
    throw usageError("the command must be text or a list of words, and not empty");
  // As in Salt, only a command that was typed gets a shell unasked.
  if (python_shell ?? (alwaysShell || caller.kind === "user" || caller.opts.cmd_safe === false))
    return [shell ?? (caller.globals.env.SHELL || "/bin/sh"), "-c", words.join(" ")];
  if (isJsonArray(cmd.value)) return words;
  const line = words.join(" ");
  const split = splitWords(line);
  const operator = split.find((word) => /^(\|\|?|&&|;|\d?>>?|<)$/.test(word) && line.includes(` ${word} `));
  if (operator && python_shell === undefined)
    caller.warn(
      `${split[0]} gets "${operator}" as an argument, as in Salt. For a shell, use cmd.shell or python_shell=True`,
    );
  return split;
}

async function execute(caller: Caller, options: Options, { shell, merged }: Style): Promise<Finished> {
  const { runas, umask } = options;
  if (runas && runas !== userInfo().username)
    throw usageError(`commands cannot run as the user ${runas}`, "Put sudo in the command.");
  if (umask !== undefined && !/^[0-7]{1,4}$/.test(umask)) throw usageError(`the umask ${umask} is not octal`);
  const finished = await runCommand({
    argv: wordsOf(caller, options, shell === true),
    cwd: folderOf(caller, options.cwd),
    env: environmentOf(caller, options),
    stdin: options.stdin?.replaceAll("\\n", "\n"),
    umask,
    mergeErrors: options.redirect_stderr ?? merged,
    seconds: options.timeout > 0 ? options.timeout : USUAL_SECONDS,
    signals: [caller.signal, caller.globals.signal],
  });
  const [stdout = "", stderr = ""] = [finished.stdout, finished.stderr].map((each) =>
    options.rstrip ? each.trimEnd() : each,
  );
  const succeeded =
    options.success_retcodes
      .flatMap((each) => each.split(","))
      .some((each) => Number(each) === finished.retcode) ||
    options.success_stdout.some((each) => stdout.includes(each)) ||
    options.success_stderr.some((each) => stderr.includes(each));
  return { pid: finished.pid, retcode: succeeded ? 0 : finished.retcode, stdout, stderr };
}

interface Style {
  readonly shell?: true;
  readonly merged?: true;
  /** The result shows the exit code, so a failure cannot pass for output. */
  readonly showsCode?: true;
}

function runner(doc: string, view: (finished: Finished) => Json, style: Style = {}): SaltFunction {
  return define(
    doc,
    OPTIONS,
    async (caller, options, { args, kwargs }) => {
      const unsupported = UNSUPPORTED.find((name) => isTruthy(kwargs[name]));
      if (unsupported) throw usageError(`the argument "${unsupported}" is not supported for commands`);
      if (args.length > 0)
        throw usageError("the arguments after cmd, cwd, stdin and runas must be given by name");
      const finished = await execute(caller, options, style);
      const shown = options.hide_output ? { ...finished, stdout: "", stderr: "" } : finished;
      if (finished.retcode === 0 || options.ignore_retcode) return view(shown);
      caller.fail?.();
      if (style.showsCode) return view(shown);
      const last = (shown.stderr || (style.merged ? shown.stdout : "")).split("\n").at(-1) ?? "";
      // Half a secret would not be masked.
      const said = last.length > 300 ? last.slice(0, 300).replace(/\S*$/, "...") : last;
      const failure = `the command exited with ${finished.retcode}${said ? `: ${said}` : ""}`;
      // Salt logs this and goes on, and so a template would print an error message as a setting.
      if (caller.kind === "template" || options.raise_err)
        throw new Error(`${failure}. If that is expected, pass ignore_retcode=True`);
      if (caller.kind === "code") caller.warn(failure);
      return view(shown);
    },
    { nature: "runs-command", onHost: true, open: true, rest: 4 },
  );
}

const ON_HOST = { onHost: true } as const;

export const cmd: SaltModule = {
  run: runner("Run a command on this host, and show both its outputs.", ({ stdout }) => stdout, {
    merged: true,
  }),
  shell: runner("As cmd.run, always through a shell.", ({ stdout }) => stdout, { merged: true, shell: true }),
  run_stdout: runner("Run a command on this host, and show its standard output.", ({ stdout }) => stdout),
  run_stderr: runner("Run a command on this host, and show its standard error.", ({ stderr }) => stderr),
  run_all: runner("Run a command on this host, and show its exit code and outputs.", (all) => ({ ...all }), {
    showsCode: true,
  }),
  retcode: runner("Run a command on this host, and show its exit code.", ({ retcode }) => retcode, {
    merged: true,
    showsCode: true,
  }),
  which: define(
    "Show the path of a program, or None.",
    { cmd: text },
    ({ globals }, { cmd: name }) => findProgram(name, globals.env) ?? null,
    ON_HOST,
  ),
  which_bin: define(
    "Show the path of the first of these programs that is installed, or None.",
    { cmds: texts },
    ({ globals }, { cmds }) => cmds.map((name) => findProgram(name, globals.env)).find(Boolean) ?? null,
    ON_HOST,
  ),
  has_exec: define(
    "Say whether a program is installed.",
    { cmd: text },
    ({ globals }, { cmd: name }) => findProgram(name, globals.env) !== undefined,
    ON_HOST,
  ),
};
