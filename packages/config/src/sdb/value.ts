// Turns what a backend found into a setting's value, marked for masking, or into a stand-in.
import { isCredentialName, looksLikeCredential } from "../secrets.ts";
import type { Node, Scalar } from "../tree.ts";
import { type Fault, faultIn, standIn } from "../unusable.ts";
import { type Address, isAddress } from "./address.ts";
import type { Found } from "./backend.ts";
import type { Asking } from "./types.ts";
import { PGP_MESSAGE } from "./yaml.ts";

export function settingFrom(
  { key: written, option, shown }: Address,
  { at = { file: "" }, key: setting = "" }: Asking,
  found: Found | Fault,
): Node {
  // Vault's `PATH?KEY`.
  const key = written.replaceAll("?", "/");
  const isCredential = isCredentialName(key) || isCredentialName(setting.split(".").at(-1) ?? "");
  const refuse = ({ message, hint }: Fault, missingCredential = false): Scalar => ({
    kind: "scalar",
    at,
    value: standIn({ message: `${shown} ${message}`, hint, missingCredential }),
  });

  function adopt(node: Node, named: boolean): Node {
    if (node.kind === "list") return { ...node, at, items: node.items.map((item) => adopt(item, named)) };
    if (node.kind === "mapping") {
      const { entries } = node;
      const inner = Array.from(entries, ([each, item]): [string, Node] => [
        each,
        adopt(item, isCredentialName(`${key}:${each}`, entries.keys())),
      ]);
      return { ...node, at, entries: new Map(inner) };
    }
    const credential = named || node.fromSdb === "credential" || looksLikeCredential(node.value);
    const fault = faultOfValue(node, credential);
    return fault ? refuse(fault) : { ...node, at, fromSdb: credential ? "credential" : "setting" };
  }

  if ("message" in found) return refuse(found, isCredential);
  // A CI system passes a secret that it does not have as empty text.
  const empty = "kind" in found && isCredential && found.kind === "scalar" && found.value === "";
  if ("kind" in found && !empty)
    return { ...adopt(found, isCredential), keyText: undefined, keyValue: undefined, keyQuoted: undefined };
  if (option === "optional") return { kind: "scalar", at, value: null };
  if (option) return adopt({ kind: "scalar", at, value: option.slice("default=".length) }, isCredential);
  const advice = "advice" in found ? found.advice : "Give it a value";
  const hint = `${advice}. If it may be missing, end the address with ?optional or ?default=VALUE.`;
  return refuse({ message: empty ? "is empty" : "is not set", hint }, isCredential);
}

function faultOfValue({ value, bare }: Scalar, isCredential: boolean): Fault | undefined {
  if (typeof value !== "string") {
    if (!isCredential || value === null || bare === undefined || bare === String(value)) return undefined;
    if (typeof value === "boolean" && /^(true|false)$/i.test(bare)) return undefined;
    return {
      message: `is read by YAML as a ${typeof value}, not as it is written`,
      hint: "Put it in quotes.",
    };
  }
  if (isAddress(value)) return { message: "holds another address", hint: "Use that one directly." };
  if (value.startsWith(PGP_MESSAGE))
    return {
      message: "is still encrypted with gpg",
      hint: "Keep it in a yaml profile that has `gpg: true`.",
    };
  const fault = faultIn(value);
  return fault && { ...fault, message: fault.message.replace(/^the value /, "") };
}
