// The command that sshd is given for a line. Only sudo may read our input, so a question gets end of file, not a hang.
import { quote } from "../words.ts";

/**
 * Which shell reads a line:
 * - `sh`: `sh`, behind sudo;
 * - `login`: the login user's shell, behind sudo;
 * - `arguments`: the login user's shell, which expands the line and then hands its first command to sudo, as in Salt.
 */
export type Reader = "sh" | "login" | "arguments";

/** Our own words are among the arguments. fish would misread their quotes, and csh closes descriptor 3. */
const SHELLS: Readonly<Record<Reader, string>> = {
  sh: "sh",
  login: '"$SHELL"',
  arguments: '"$(case $SHELL in (*csh | *fish) echo sh ;; (*) echo "$SHELL" ;; esac)"',
};

/**
 * One line with which any login shell hands a command to `sh`. csh and fish each read quotes in a way of their own,
 * so what they differ on travels in octal. The output starts on a new line, whatever a login profile has printed.
 */
export function throughLoginShell(command: string): string {
  const octal = (character: string): string => `\\0${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const encoded = command.replace(/['\\!\n\r]/g, octal);
  return `sh -c 'echo; eval "exec $(printf %b "$1")"' sh '${encoded}'`;
}

/**
 * The line just as Salt gives it to sudo, for a sudoers file that allows only Salt's commands. sudo and the command
 * share our input, so it can be closed only if there is no password to send.
 */
export function wrapAsSalt(line: string, reader: Reader, sudo: string, needsInput: boolean): string {
  const command = `${sudo} ${reader === "sh" ? `sh -c ${quote(`( ${line} )`)}` : line}`;
  return `${SHELLS[reader]} -c ${quote(command)}${needsInput ? "" : " </dev/null"}`;
}

/** `sudo` is that command with its options, or empty. */
export function wrap(line: string, reader: Reader, sudo: string): string {
  if (reader === "sh") return `${sudo} sh -c ${quote(`exec </dev/null; ${line}`)}`;
  if (reader === "login" || !sudo)
    return `${sudo} sh -c 'exec "$0" -c "$1" </dev/null' ${SHELLS[reader]} ${quote(line)}`;
  // Our input waits for sudo on descriptor 3.
  const elevate = `exec ${sudo} sh -c 'exec env "$@" </dev/null' sh "$@" <&3 3<&-`;
  return `${SHELLS[reader]} -c ${quote(`sh -c ${quote(elevate)} sh ${line}`)} 3<&0 </dev/null`;
}
