// Which local accounts a staged change would remove, as each vendor shows it.

export interface Staged {
  /** What was loaded. */
  readonly text: string;
  readonly replace: boolean;
  /** The device's own. */
  readonly diff: string;
  /** Asks the device for its running configuration. */
  running(): Promise<string>;
}

/** `username NAME`, with what negates it and what follows. ios takes any unambiguous start of a word. */
const USERNAME = /^\s*(no\s+|default\s+)?usern?a?m?e?\s+"?([^\s"]+)"?\s*(.*)/i;
/** These lines stand beside an account's own, and neither make nor remove it. */
const DETAIL = /^(ssh-?key|ssh|keypair|passphrase)\b/i;
const NAMES_OTHER_USERS = /^(ip ssh pubkey-chain|dot1x credentials)/;

/** The accounts that there are once `text` has been typed over `before`. `keeps` tests what follows `no username NAME`. */
function accountsAfter(
  before: Iterable<string>,
  text: string,
  keeps?: (rest: string) => boolean,
): Set<string> {
  const accounts = new Set(before);
  let block: string | undefined;
  for (const line of text.split("\n")) {
    const [, negated, name, rest = ""] = USERNAME.exec(line) ?? [];
    if (/^\S/.test(line)) block = name === undefined && !line.startsWith("!") ? line : undefined;
    if (name === undefined || DETAIL.test(rest)) continue;
    // Under another command it may name something else. But a removal that is merely indented still acts.
    if (block && (!negated || NAMES_OTHER_USERS.test(block))) continue;
    block = undefined;
    if (!negated) accounts.add(name);
    else if (!keeps?.(rest)) accounts.delete(name);
  }
  return accounts;
}

/** For a diff of whole configurations, in which a changed account is on both sides. */
export async function removedInDiff({ diff, text, replace }: Staged): Promise<string[]> {
  const side = (sign: string): Set<string> => {
    const lines = diff.split("\n").filter((line) => line.startsWith(sign));
    return accountsAfter([], lines.map((line) => line.slice(1)).join("\n"));
  };
  const kept = new Set([...side("+"), ...accountsAfter([], replace ? text : "")]);
  return [...side("-")].filter((name) => !kept.has(name));
}

/** For a vendor whose diff only lists commands, and leaves out a line that puts an account back as it was. */
export async function removedByText(
  { text, replace, running }: Staged,
  keeps?: (rest: string) => boolean,
): Promise<string[]> {
  if (!replace && !text.split("\n").some((line) => USERNAME.exec(line)?.[1])) return [];
  const before = accountsAfter([], await running());
  const after = accountsAfter(replace ? [] : before, text, keeps);
  return [...before].filter((name) => !after.has(name));
}

/** A path in the hierarchy that is an account, in a group or not. */
const JUNOS_ACCOUNT = /^(?:groups \S+ )?system (?:login user "?([^\s"]+)"?|root-authentication)$/;
/** A deactivated statement is shown without its contents. */
const JUNOS_HOLDER = /^(?:groups \S+ )?system( login)?$/;

/** Reads `show | compare`. `login` stands for the accounts of a block that is deactivated whole. */
export function removedInJunosDiff(diff: string, login: string): string[] {
  const [gone, kept] = [new Set<string>(), new Set<string>()];
  let levels: string[] = [];
  for (const line of diff.split("\n").map((each) => each.trimEnd())) {
    const header = /^\[edit ?(.*)\]$/.exec(line);
    if (header) levels = [header[1] ?? ""];
    else if (/^[-+! ]\s*\}$/.test(line)) levels.pop();
    const [, sign, inactive, statement, end] =
      /^([-+! ])\s*(inactive: )?(?:protect: )?(.+?)(;| \{| \{ \.\.\. \})(?: ##.*)?$/.exec(line) ?? [];
    if (statement === undefined) continue;
    const path = [...levels, statement].join(" ").trim();
    // What is inside an inactive block is no account, whichever side it is on.
    if (end === " {") levels.push(`${inactive ?? ""}${statement}`);
    const account = JUNOS_ACCOUNT.exec(path);
    const name = account ? (account[1] ?? "root") : undefined;
    if (sign === "!" && inactive) {
      const holder = JUNOS_HOLDER.exec(path);
      if (name !== undefined) gone.add(name);
      else if (holder && !(holder[1] && login === "root")) gone.add(login);
    } else if (name !== undefined && !inactive) {
      if (sign === "-") gone.add(name);
      if (sign === "+") kept.add(name);
    }
  }
  return [...gone].filter((name) => !kept.has(name));
}
