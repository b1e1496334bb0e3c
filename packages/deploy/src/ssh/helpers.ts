// The two small programs that ssh starts on our behalf: its askpass, and the shell for its jumps and proxies.
// A password gets to ssh on its standard input, which the askpass inherits and proxies do not. It is never in a file,
// a command line or the environment.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { quote } from "../words.ts";
import type { Environment } from "./program.ts";

/** Enough for a few keys' passphrases, the password, and keyboard-interactive. */
const ANSWERS = 16;

const ASKPASS_VARIABLES = ["DISPLAY", "SSH_ASKPASS", "SSH_ASKPASS_REQUIRE"] as const;

export function answers(password: string | undefined): string {
  return password ? `${password}\n`.repeat(ANSWERS) : "";
}

/** Writes the programs into `folder`, and returns ssh's environment. */
export function withHelpers(
  env: Environment & { readonly SHELL: string },
  folder: string,
  hasPassword: boolean,
): Environment {
  const restore = ASKPASS_VARIABLES.map((name) =>
    env[name] === undefined ? `unset ${name}` : `export ${name}=${quote(env[name])}`,
  );
  /** Each begins by giving the user's own askpass back to whatever it starts. */
  function program(name: string, lines: readonly string[]): string {
    writeFileSync(join(folder, name), ["#!/bin/sh", ...restore, ...lines, ""].join("\n"), { mode: 0o700 });
    return join(folder, name);
  }

  const SHELL = program("shell", [
    // A jump may use the user's shared connection. One that it started would outlast us, or end under another deploy.
    `line=\${2#exec }; first=\${line%% *}`,
    `case $first in ssh | */ssh) set -- -c "exec $first -o ControlMaster=no \${line#* }" ;; esac`,
    `exec ${quote(env.SHELL)} "$@"`,
  ]);
  if (!hasPassword) return { ...env, SHELL };

  const own = env.SSH_ASKPASS && `exec ${quote(env.SSH_ASKPASS)} "$@" </dev/null`;
  return {
    ...env,
    SHELL,
    SSH_ASKPASS: program("askpass", [
      'case "$SSH_ASKPASS_PROMPT$1" in',
      // A security key locks itself after a few wrong PINs.
      `  none* | confirm* | "Enter PIN"* | "Confirm user presence"*) ${own || "exit 1"} ;;`,
      `  "Enter passphrase"*) ${own || ":"} ;;`,
      "esac",
      `IFS= read -r answer && printf '%s\\n' "$answer"`,
    ]),
    SSH_ASKPASS_REQUIRE: "force",
    // Before OpenSSH 8.4, there is no askpass without a display.
    DISPLAY: env.DISPLAY || "none",
  };
}
