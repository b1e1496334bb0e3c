import type { Duplex } from "node:stream";
import { dispatch, recorded, recordedName } from "../commands.ts";
import { Rejection } from "../device.ts";
import { editor, filtered } from "../lines.ts";
import { onMessages } from "../ssh.ts";
import { ARCHIVE_OFF, FILES, INVALID, linesOf } from "./files.ts";
import { GRAMMAR } from "./grammar.ts";
import { SHOWS } from "./show.ts";
import { hasArchive, hostname, type Ios, startTimer } from "./state.ts";

export interface ShellOptions {
  /** Logins start unprivileged, and `enable` asks for this. */
  readonly enableSecret?: string;
  /** A merge with a `no username` line asks for confirmation, as newer releases do. */
  readonly confirmUserRemoval?: boolean;
}

interface Shell {
  readonly ios: Ios;
  readonly options: ShellOptions;
  privileged: boolean;
  /** Present in configuration mode. */
  type?: ((line: string) => void) | undefined;
  /** Shown in place of the prompt. The next line is its answer. */
  question?: { readonly text: string; readonly answer: (line: string) => string } | undefined;
}

const REMOVAL_WARNING =
  "This operation will remove all username related configurations with same name.Do you want to continue? [confirm]";

function prompt({ ios, privileged, type, question }: Shell): string {
  return question?.text ?? `${hostname(ios)}${type ? "(config)" : ""}${privileged ? "#" : ">"}`;
}

function execute(ios: Ios, line: string): string {
  const folder = ios.chassis.replay;
  if (folder) return recorded(folder, `${recordedName(line)}.txt`)?.replace(/[^\n]$/, "$&\n") ?? INVALID;
  const [command = "", ...filters] = line.replace(/\s+/g, " ").split(" | ");
  const text = dispatch(SHOWS, ios, command) ?? dispatch(FILES, ios, command);
  return text === undefined ? INVALID : filters.reduce(filtered, text);
}

function enable(shell: Shell): string {
  if (shell.privileged) return "";
  shell.question = {
    text: "Password: ",
    answer(secret) {
      shell.privileged = secret === shell.options.enableSecret;
      return shell.privileged ? "" : "% Access denied\n";
    },
  };
  return "";
}

function configure(shell: Shell, revertMinutes: string | undefined): string {
  if (revertMinutes && !hasArchive(shell.ios)) return ARCHIVE_OFF;
  if (revertMinutes) startTimer(shell.ios, Number(revertMinutes));
  shell.type = editor(shell.ios.running, GRAMMAR);
  return "Enter configuration commands, one per line.  End with CNTL/Z.\n";
}

function removesUser(ios: Ios, line: string): boolean {
  const file = /^copy flash:\/?(\S+) running-config$/.exec(line)?.[1];
  return file !== undefined && linesOf(ios, file).some((text) => text.startsWith("no username "));
}

function run(shell: Shell, line: string): string {
  const { ios, options } = shell;
  if (ios.chassis.traffic.rejects(line)) return INVALID;
  if (shell.type) {
    if (line === "end") shell.type = undefined;
    else shell.type(line);
    return "";
  }
  if (/^terminal (width|length) \d+$/.test(line)) return "";
  if (line === "enable") return enable(shell);
  if (!shell.privileged && !/^show (?!run|startup|archive)/.test(line)) return INVALID;
  const terminal = /^conf(?:igure)? t(?:erminal)?(?: revert timer (\d+))?$/.exec(line);
  if (terminal) return configure(shell, terminal[1]);
  if (options.confirmUserRemoval && removesUser(ios, line)) {
    shell.question = {
      text: REMOVAL_WARNING,
      answer: (reply) => (/^y?$/.test(reply) ? execute(ios, line) : ""),
    };
    return "";
  }
  return execute(ios, line);
}

function outputOf(shell: Shell, line: string): string {
  try {
    return run(shell, line);
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    return error.message.startsWith("Invalid") ? INVALID : error.message.replace(/\n?$/, "\n");
  }
}

export function serveShell(ios: Ios, options: ShellOptions, channel: Duplex, hangUp: () => void): void {
  const shell: Shell = { ios, options, privileged: options.enableSecret === undefined };
  const print = (text: string): void => {
    if (channel.writable) channel.write(text.replaceAll("\n", "\r\n"));
  };
  print(`\n${prompt(shell)}`);

  onMessages(channel, /\r\n|\r|\n/, async (typed) => {
    // A NUL is NAPALM's way of asking whether the connection is alive.
    const line = typed.replaceAll("\0", "").trim();
    const { question } = shell;
    shell.question = undefined;
    if (question) return print(`\n${question.answer(line)}${prompt(shell)}`);
    if (line === "") return print(`\n${prompt(shell)}`);
    if (line === "exit" && !shell.type) return void channel.end();
    print(`${line}\n`);
    const output = await ios.chassis.traffic.exchange([line], () => outputOf(shell, line));
    if (output === undefined) hangUp();
    else print(output + prompt(shell));
  });
}
