// Which values are secrets, and which of those are credentials.
import { isSecretKey } from "@spindrift/core";
import { child, type Node, type Scalar, textOf } from "./tree.ts";
import type { Conceal } from "./types.ts";
import { faultIn } from "./unusable.ts";

const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/g;
const CREDENTIAL_WORD =
  /^(pw|pwd|pass|psk|pin|comm|creds?|credentials?|authkey)$|(password|passwd|passphrase|secret|token)s?$|community$/;
/** A name that ends in one of these says where a secret is, whose it is or how it behaves. */
const PLAIN_WORD =
  /^(file|filename|path|dir|id|name|user|username|login|url|host|hostname|port|region|location|size|type|arn|length|ttl|enabled?|auth|authentication|policy)$/;
const PUBLIC_KEY_WORD = /^(pub|public|ssh|authorized|host|kms|gpg|tag)$/;
const GROUP = /^(passwords|secrets|tokens|credentials)$/i;
const CREDENTIAL_TEXT = /-----BEGIN [A-Z ]*PRIVATE KEY|^\$(1|2[aby]|5|6|y)\$\S+\$\S+$/;

function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter(Boolean);
}

function isPlainName(name: string): boolean {
  return !isSecretKey(name) && PLAIN_WORD.test(wordsOf(name).at(-1) ?? "");
}

/** Whether a setting, an sdb key or a pillar path is named like a secret. `siblings` are as for `isSecretKey`. */
export function isCredentialName(path: string, siblings: Iterable<string> = []): boolean {
  const [last = "", parent = ""] = path.split(/[:/]/).reverse();
  if (last.toLowerCase() === "key" || isSecretKey(last, siblings)) return isSecretKey(last, siblings);
  if (isPlainName(last)) return false;
  const words = wordsOf(last);
  if (GROUP.test(parent) || words.some((word) => CREDENTIAL_WORD.test(word))) return true;
  return (
    words.at(-1) === "key" && (words.includes("private") || !words.some((word) => PUBLIC_KEY_WORD.test(word)))
  );
}

/** A private key or a password's hash is one, whatever its name. */
export function looksLikeCredential(value: Scalar["value"]): boolean {
  return typeof value === "string" && CREDENTIAL_TEXT.test(value);
}

export function urlPasswords(text: string): string[] {
  return text.includes("@") ? Array.from(text.matchAll(URL_PASSWORD), ([, password = ""]) => password) : [];
}

/** As written and as read. A boolean gives nothing away, and messages must be able to name an address. */
function spellings(scalar: Scalar): string[] {
  const written = textOf(scalar);
  if (written === undefined || typeof scalar.value === "boolean") return [];
  return written.startsWith("sdb://") || faultIn(written) ? [] : [written, String(scalar.value)];
}

/** An sdb profile may well be named `pass` or `secret`. That makes no secrets of its settings. */
function isStore(node: Node): boolean {
  return /^(env|yaml|vault|consul|command)$/.test(textOf(child(node, "driver")) ?? "");
}

/**
 * Passes on what came from sdb, stands under a secret's name or is a URL's password, at any depth. With `everything`
 * it passes on each text and number.
 */
export function findSecrets(node: Node, conceal: Conceal, everything = false, name = ""): void {
  if (node.kind === "mapping") {
    for (const [key, item] of node.entries) {
      const isSecret = isSecretKey(key, node.entries.keys()) && !isStore(item);
      findSecrets(item, conceal, everything || isSecret, key);
    }
  } else if (node.kind === "list") {
    for (const item of node.items) findSecrets(item, conceal, everything, name);
  } else if (everything || node.fromSdb) {
    const isCredential =
      node.fromSdb === "credential" || (everything && (name === "external_id" || !isPlainName(name)));
    for (const text of spellings(node)) conceal(text, isCredential);
  } else if (typeof node.value === "string") {
    for (const password of urlPasswords(node.value)) conceal(password, true);
  }
}

/** The values at any depth that are named like a secret, or look like one. */
export function namedCredentials(node: Node, path = "", named = false): string[] {
  if (node.kind === "scalar") return named || looksLikeCredential(node.value) ? spellings(node) : [];
  if (node.kind === "list") return node.items.flatMap((item) => namedCredentials(item, path, named));
  const keys = [...node.entries.keys()];
  return [...node.entries].flatMap(([key, item]) =>
    namedCredentials(item, key, isCredentialName(`${path}:${key}`, keys)),
  );
}
