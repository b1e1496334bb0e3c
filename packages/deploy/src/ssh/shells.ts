// The command that sshd is given for a line. Only sudo may read our input, so a question gets end of file, not a hang.
import { quote } from "../words.ts";

/**
 * Which shell reads a line:
 * - `sh`: `sh`, behind sudo;
 * - `login`: the login user's shell, behind sudo;
 * - `arguments`: the login user's shell, which expands the line and then hands its first command to sudo, as in Salt.
 */
export type Reader = "sh" | "login" | "arguments";

/**
 * The line just as Salt gives it to sudo, for a sudoers file that allows only Salt's commands. sudo and the command
 * share our input, so it can be closed only if there is no password to send.
 */
export function wrapAsSalt(line: string, reader: Reader, sudo: string, needsInput: boolean): string {
  const command = `${sudo} ${reader === "sh" ? `sh -c ${quote(`( ${line} )`)}` : line}`;
  return needsInput ? command : wrap(command, "login", "");
}

/** `sudo` is that command with its options, or empty. */
export function wrap(line: string, reader: Reader, sudo: string): string {
  if (reader === "sh") return `${sudo} sh -c ${quote(`exec </dev/null; ${line}`)}`;
  if (reader === "login" || !sudo)
    return `${sudo} sh -c 'exec "$0" -c "$1" </dev/null' "$SHELL" ${quote(line)}`;
  // Our input waits for sudo on descriptor 3.
  const elevate = `exec ${sudo} sh -c 'exec env "$@" </dev/null' sh "$@" <&3 3<&-`;
  const elevated = `sh -c ${quote(elevate)} sh ${line}`;
  return `sh -c 'exec "$0" -c "$1" 3<&0 </dev/null' "$SHELL" ${quote(elevated)}`;
}
