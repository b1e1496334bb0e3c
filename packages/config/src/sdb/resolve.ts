// Replaces the addresses in settings and in plain data. All the look-ups of one value run side by side.
import { membersOf, type Typed, withMembers } from "@spindrift/core";
import { findSecrets } from "../secrets.ts";
import { asMeant, type Mapping, mapScalars, type Node, toTyped } from "../tree.ts";
import type { Conceal } from "../types.ts";
import { isAddress } from "./address.ts";
import type { Asking, Sdb } from "./types.ts";

type Get = Sdb["peek"];

/** Runs `pass` once to learn what it asks for and, if that is anything, again with the answers. */
async function withAnswers<Result>(sdb: Sdb, pass: (get: Get) => Result): Promise<Result> {
  const asked: Promise<Node>[] = [];
  const nothing: Node = { kind: "scalar", at: { file: "" }, value: null };
  const untouched = pass((address, asking) => {
    asked.push(sdb.get(address, asking));
    return nothing;
  });
  if (asked.length === 0) return untouched;
  const answers = (await Promise.all(asked)).values();
  return pass(() => answers.next().value ?? nothing);
}

/** Replaces every address in `block`, at any depth, with its value or a stand-in. */
export function resolveSdb(block: Mapping, sdb: Sdb, pillar?: () => Asking["pillar"]): Promise<Mapping> {
  return withAnswers(sdb, (get) =>
    mapScalars(block, (scalar, key) =>
      isAddress(scalar.value) ? get(scalar.value, { at: scalar.at, key, pillar: pillar?.() }) : scalar,
    ),
  );
}

/** The same for plain data. What holds no address is not copied. */
export function resolveData(data: Typed, sdb: Sdb, asking: Asking, conceal: Conceal): Promise<Typed> {
  return withAnswers(sdb, (get) => replaceIn(data, get, asking, conceal));
}

/** As `resolveData`, but with a stand-in for each value that would take a connection or a command. */
export function peekData(data: Typed, sdb: Sdb, asking: Asking, conceal: Conceal): Typed {
  return replaceIn(data, sdb.peek, asking, conceal);
}

function replaceIn(data: Typed, get: Get, asking: Asking, conceal: Conceal): Typed {
  const { value } = data;
  if (isAddress(value)) {
    const found = get(value, asking);
    findSecrets(found, conceal);
    return toTyped(found, asMeant);
  }
  if (typeof value !== "object" || value === null) return data;
  const members = membersOf(value);
  const resolved = members.map((member) => {
    const key = Array.isArray(value) ? asking.key : String(member.key);
    const inner = replaceIn(member, get, { ...asking, key }, conceal);
    return inner === member ? member : { key: member.key, keyWritten: member.keyWritten, ...inner };
  });
  const unchanged = resolved.every((member, index) => member === members[index]);
  return unchanged ? data : { value: withMembers(value, resolved) };
}
