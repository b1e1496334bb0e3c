// The line-by-line configuration language that eos and ios share.
import { randomBytes } from "node:crypto";
import { isIP } from "node:net";
import { Rejection } from "./device.ts";
import { missingFrom, named, put, type Statement, shared, type Tree, valueAt } from "./tree.ts";

export interface Rule {
  /** The words that name the setting. They are all that its `no` form needs. */
  readonly head: RegExp;
  readonly tail: RegExp;
  /** The rules of the mode that the line enters. */
  readonly mode?: readonly Rule[];
  /** Stores the line, where that is more than keeping it as typed. */
  readonly store?: (tree: Tree, key: string, parts: Parts) => void;
  /** Takes the free text that follows the line, up to `exit`. */
  readonly block?: (tree: Tree, lines: readonly string[]) => void;
}

export type Parts = Readonly<Record<string, string | undefined>>;

export function rule(head: string, tail = "", rest: Omit<Rule, "head" | "tail"> = {}): Rule {
  return { head: new RegExp(`^(?:${head})(?= |$)`), tail: new RegExp(`^(?:${tail})$`), ...rest };
}

export const IPV4 = String.raw`(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)`;
export const HOST = String.raw`${IPV4}|[\da-fA-F]*:[\da-fA-F:.]+|(?!vrf\b)(?=[\w.-]*[a-zA-Z])\w[\w.-]*`;
export const LEVEL = String.raw`1[0-5]|\d`;
export const TEXT = " .+";
export const WORD = String.raw` \S+`;

/** Has only a `no` form. */
export const removal = (head: string): Rule => rule(`(?:${head})$`, "(?!)");

export const NTP: readonly Rule[] = [
  removal("ntp"),
  rule("ntp authenticate"),
  rule(String.raw`ntp authentication-key \d+`, " (?:md5|sha1) .+"),
  rule(String.raw`ntp trusted-key \d+`),
];

/** Looks like a salted hash, and like one is different each time. */
export const saltedHash = (scheme: string): string =>
  `$${scheme}$${randomBytes(4).toString("hex")}$${randomBytes(16).toString("hex")}`;

function remove(tree: Tree, key: string): void {
  tree.delete(key);
  // Some lines take away a whole family.
  if (/^(ntp|route-map \S+|ip (community|prefix)-list \S+)$/.test(key))
    for (const [rest] of named(tree, key)) tree.delete(`${key} ${rest}`);
  // An account's keys go with the account.
  if (/^username \S+$/.test(key)) for (const slot of ["", " secondary"]) tree.delete(`${key} ssh-key${slot}`);
}

/** Gives a function that takes lines as typed in configuration mode, and throws on one that is not valid. */
export function editor(root: Tree, grammar: readonly Rule[]): (line: string) => void {
  const modes = [{ tree: root, rules: grammar }];
  let text: { lines: string[]; take(lines: string[]): void } | undefined;
  return (typed) => {
    const line = typed.trim().replace(/\s+/g, " ");
    if (text) {
      if (line !== "exit") return void text.lines.push(line);
      const { take, lines } = text;
      text = undefined;
      return take(lines);
    }
    if (line === "" || line.startsWith("!")) return;
    if (line === "exit" || line === "end") {
      modes.length = line === "end" ? 1 : Math.max(1, modes.length - 1);
      return;
    }
    const setting = line.replace(/^(no|default) /, "");
    // A line that the current mode does not know is tried in the modes around it.
    for (const [depth, { tree, rules }] of [...modes.entries()].reverse()) {
      for (const { head, tail, mode, store, block } of rules) {
        const key = head.exec(setting)?.[0];
        const rest = key === undefined ? null : tail.exec(setting.slice(key.length));
        if (key === undefined || (setting === line && !rest)) continue;
        modes.length = depth + 1;
        if (setting !== line) remove(tree, key.replace(/ sshkey$/, " ssh-key"));
        else if (store) store(tree, key, rest?.groups ?? {});
        else if (block) text = { lines: [], take: (lines) => block(tree, lines) };
        else if (mode) modes.push({ tree: put(tree, key, line).children, rules: mode });
        else put(tree, key, line);
        return;
      }
    }
    throw new Rejection(`Invalid input: ${line}`, line);
  };
}

/** A copy of `base` with the lines typed into it. */
export function merged(base: Tree, grammar: readonly Rule[], lines: readonly string[]): Tree {
  const tree = structuredClone(base);
  const type = editor(tree, grammar);
  for (const line of lines) type(line);
  return tree;
}

export function flatten(statements: Iterable<Statement>, indent: string): string[] {
  return [...statements].flatMap(({ line, children }) => [
    line,
    ...flatten(children.values(), indent).map((child) => indent + child),
  ]);
}

export function render(tree: Tree, indent: string): string {
  const blocks = [...tree.values()].map((statement) => flatten([statement], indent));
  return `${blocks.flatMap((lines) => (lines.length > 1 ? [...lines, "!"] : lines)).join("\n")}\nend\n`;
}

/** Removed and added lines, signed, under the unsigned lines of the sections that hold them. */
export function difference(before: Tree, after: Tree, indent: string): string[] {
  return [
    ...flatten(missingFrom(after, before), indent).map((line) => `-${line}`),
    ...flatten(missingFrom(before, after), indent).map((line) => `+${line}`),
    ...shared(before, after).flatMap(([line, old, current]) => {
      const inner = difference(old, current, indent);
      return inner.length > 0 ? [` ${line}`, ...inner.map((text) => text[0] + indent + text.slice(1))] : [];
    }),
  ];
}

/** Applies an output filter such as `include ntp`. */
export function filtered(text: string, filter: string): string {
  const [, verb = "", source = ""] = /^(\S+) (.+)$/.exec(filter.trim()) ?? [];
  const kind = ["include", "exclude", "section", "begin"].find((name) => verb && name.startsWith(verb));
  if (!kind) throw new Rejection("Invalid input");
  const pattern = userPattern(source);
  const lines = text.replace(/\n$/, "").split("\n");
  let openAt = Number.POSITIVE_INFINITY;
  const kept = lines.filter((line) => {
    if (kind === "include" || kind === "exclude") return pattern.test(line) === (kind === "include");
    const depth = line.search(/\S|$/);
    if (depth > openAt) return true;
    openAt = pattern.test(line) ? (kind === "begin" ? -1 : depth) : Number.POSITIVE_INFINITY;
    return Number.isFinite(openAt);
  });
  return kept.map((line) => `${line}\n`).join("");
}

function userPattern(source: string): RegExp {
  try {
    return new RegExp(source);
  } catch {
    throw new Rejection("Invalid regular expression");
  }
}

export interface Port {
  readonly name: string;
  readonly index: number;
  readonly description: string;
  readonly enabled: boolean;
  readonly mtu: number;
  readonly address: { readonly ip: string; readonly prefix: number } | undefined;
}

export function ports(config: Tree): Port[] {
  return named(config, "interface").map(([name, { children }], index) => {
    const [ip, mask = ""] = valueAt(children, "ip address")?.split(/[ /]/) ?? [];
    const bits = mask.split(".").flatMap((octet) => Number(octet).toString(2).match(/1/g) ?? []);
    return {
      name,
      index,
      description: valueAt(children, "description") ?? "",
      enabled: !children.has("shutdown"),
      mtu: Number(valueAt(children, "mtu") ?? 1500),
      address: ip ? { ip, prefix: isIP(mask) ? bits.length : Number(mask) } : undefined,
    };
  });
}

/** The far end of each `ntp server` and `ntp peer` line. */
export const ntpAssociations = (config: Tree): string[] =>
  [...named(config, "ntp server"), ...named(config, "ntp peer")].map(([name]) =>
    name.replace(/^vrf \S+ /, ""),
  );
