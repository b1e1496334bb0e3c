import { createHash } from "node:crypto";
import { unsupported } from "../../api/errors.ts";
import { deleteUser, ntp, snmp } from "./cisco-like.ts";
import { type Account, type Dialect, hashKind, ntpWord, words } from "./dialect.ts";
import { removedByText } from "./removals.ts";
import { accountsIn, captured } from "./usernames.ts";

/** ios keeps only a key's MD5 fingerprint, and accepts one in the key's place. */
function fingerprint(key: string): string {
  const [kind, body = ""] = key.split(" ");
  const hash = /^[\dA-F]{32}$/i.test(body)
    ? body
    : createHash("md5").update(Buffer.from(body, "base64")).digest("hex");
  return `${kind} ${hash.toUpperCase()}`;
}

function keyLines(name: string, wanted: readonly string[], present: readonly string[]): string[] {
  const [want, have] = [wanted.map(fingerprint), present.map(fingerprint)];
  const lines = [
    ...have.filter((key) => !want.includes(key)).map((key) => `  no key-hash ${key}`),
    ...want.filter((key) => !have.includes(key)).map((key) => `  key-hash ${key}`),
  ];
  return lines.length > 0 ? ["ip ssh pubkey-chain", ` username ${name}`, ...lines, "  exit", " exit"] : [];
}

/** Each is under an indented `username`, in `ip ssh pubkey-chain`. */
function keysOf(name: string, text: string): string[] {
  const blocks = text.split(/^ +username /m).slice(1);
  const own = blocks.filter((block) => block.split(/\s/, 1)[0] === name);
  return captured(own.join("\n").split("\n"), /^ +key-hash (.*\S)/);
}

function read(lines: readonly string[]): Pick<Account, "level" | "password"> {
  // What follows these words is free text.
  const options = lines.map((line) => line.replace(/(^| )(autocommand|description) .*/, ""));
  const [level = 1] = captured(options, /^(?:(?!secret |password )\S+ )*?privilege (\d+)/);
  const [password = ""] = captured(options, /(?:^| )(?:secret|password) (?:\d+ )?(\S+)/);
  return { level: Number(level), password };
}

export const ios: Dialect = {
  // NAPALM's "peers" are all associations, servers too.
  ntp: { ...ntp, command: (kind) => `show run | include ntp ${ntpWord(kind)}` },
  snmp,
  users: {
    set(name, { level, password, sshkeys }, current) {
      const lines: string[] = [];
      if (!current || level !== undefined || password) {
        if (!password && !current)
          unsupported(`${name} needs a password hash: ios would let it in without one`);
        const secret =
          password && `secret ${hashKind("ios", password, { 1: "5", 8: "8", 9: "9" })} ${password}`;
        lines.push(words("username", name, "privilege", level ?? current?.level ?? 1, secret));
      }
      return [...lines, ...(sshkeys ? keyLines(name, sshkeys, current?.sshkeys ?? []) : [])];
    },
    delete: deleteUser,
    // ios removes the whole account, whatever follows its name.
    removedBy: (staged) => removedByText(staged),
    keyAsRead: fingerprint,
    // NAPALM's getter misses an account with no password or with any other option, and some keys.
    amend: {
      command: "show run | include username|key-hash",
      accounts: (text, reported) =>
        accountsIn(text, reported, (lines, name) => ({ ...read(lines), sshkeys: keysOf(name, text) })),
    },
  },
};
