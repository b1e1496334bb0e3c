import { singleSpaced } from "../values.ts";
import type { Account, Accounts } from "./dialect.ts";

// The `username` lines of eos, ios and nxos, which say more than NAPALM's getters make of them.

/**
 * Every account that has a line or was reported. `read` gets what follows the name on each of its lines.
 * A reported name with a space in it is a line that the getter split in the wrong place.
 */
export function accountsIn(
  text: string,
  reported: Accounts,
  read: (lines: readonly string[], name: string) => Partial<Account>,
): Accounts {
  const lines = new Map<string, string[]>();
  for (const [, name = "", rest = ""] of text.matchAll(/^username (\S+)(.*)/gm)) {
    lines.set(name, [...(lines.get(name) ?? []), singleSpaced(rest)]);
  }
  const accounts = new Map(Object.entries(reported).filter(([name]) => !name.includes(" ")));
  for (const [name, own] of lines) {
    accounts.set(name, { level: 1, password: "", sshkeys: [], ...accounts.get(name), ...read(own, name) });
  }
  return Object.fromEntries(accounts);
}

/** The first group of each line that matches. */
export function captured(lines: readonly string[], pattern: RegExp): string[] {
  return lines.flatMap((line) => pattern.exec(line)?.[1] ?? []);
}
