import { type Diagnostic, type Position, suggest } from "@spindrift/core";
import { LIMITS } from "./limits.ts";
import { merge } from "./merge.ts";
import type { Report } from "./report.ts";
import { isAddress } from "./sdb/address.ts";
import { resolveSdb } from "./sdb/resolve.ts";
import type { Sdb } from "./sdb/sdb.ts";
import {
  child,
  given,
  kindOf,
  type Mapping,
  mapping,
  mapScalars,
  type Node,
  textOf,
  without,
} from "./tree.ts";
import { faultIn, standIn } from "./unusable.ts";

/** Nothing can be done with a block while one of these is unknown. */
const STRUCTURE = ["driver", "provider", "extends", "site", "protect"];
const LOGIN = ["id", "user", "username", "client_id", "tenant"];

/** The settings of one provider or profile, on their way to being checked. */
export interface Block {
  readonly name: string;
  /** With sdb addresses resolved, and before `extends`. */
  readonly own: Mapping;
  /** The first error found in it. */
  readonly fault: () => string | undefined;
  /** Reports an error that makes it unusable. */
  readonly spoil: (problem: Omit<Diagnostic, "severity">) => void;
}

/** Resolves the addresses of all the blocks side by side, and then reports on each in the order written. */
export async function createBlocks(
  kind: "provider" | "profile",
  written: readonly (readonly [name: string, node: Node])[],
  sdb: Sdb,
  report: Report,
): Promise<Block[]> {
  const resolved = await Promise.all(
    written.map(async ([name, node]) => {
      const whole =
        node.kind === "scalar" && isAddress(node.value) ? await sdb.get(node.value, { at: node.at }) : node;
      return { name, at: node.at, whole: whole.kind === "mapping" ? await resolveSdb(whole, sdb) : whole };
    }),
  );
  return resolved.map(({ name, at, whole }) => createBlock(kind, name, at, whole, report));
}

function createBlock(
  kind: "provider" | "profile",
  name: string,
  at: Position,
  whole: Node,
  report: Report,
): Block {
  const subject = { kind, name };
  let fault: string | undefined;
  const spoil: Block["spoil"] = (problem) => {
    const message = `the ${kind} "${name}" ${problem.message}`;
    fault ??= message;
    report.add({ at, key: name, ...problem, severity: "error", message, subject });
  };
  const resolved = whole.kind === "mapping" ? whole : mapping(at);
  const own = kind === "provider" ? withLoginsAsCredentials(resolved) : resolved;
  for (const part of [whole, ...STRUCTURE.map((key) => child(own, key))]) {
    const found = faultIn(textOf(part) ?? "");
    if (found) spoil({ at: part?.at, message: `cannot be used: ${found.message}`, hint: found.hint });
  }
  if (whole.kind !== "mapping" && !fault) {
    const hint = "Indent its settings under it, each as `key: value`.";
    spoil({ message: `is ${kindOf(whole)}, where settings were expected`, hint });
  }
  report.survey(fault ? without(own, ...STRUCTURE) : own);
  return { name, own, spoil, fault: () => fault };
}

/** A host that lacks a provider's password need not know whose it is either. */
function withLoginsAsCredentials(provider: Mapping): Mapping {
  return mapScalars(provider, (scalar, key) => {
    const fault = LOGIN.includes(key) ? faultIn(textOf(scalar) ?? "") : undefined;
    return fault ? { ...scalar, value: standIn({ ...fault, missingCredential: true }) } : scalar;
  });
}

/** Merges each block over the one that it extends, in whatever order they stand. Spoilt ones are left out. */
export function applyExtends(
  blocks: readonly Block[],
  find: (reference: string) => Block | undefined,
  references: readonly string[],
): Map<Block, Mapping> {
  const resolved = new Map<Block, Mapping>();

  function resolve(block: Block, children: readonly Block[]): Mapping | undefined {
    if (block.fault()) return undefined;
    const tree = resolved.get(block) ?? inherit(block, [...children, block]);
    if (tree) resolved.set(block, tree);
    return tree;
  }

  function inherit(block: Block, chain: readonly Block[]): Mapping | undefined {
    const own = without(block.own, "extends");
    const link = given(block.own, "extends");
    if (!link) return own;
    const spoil = (message: string, hint?: string): undefined => {
      if (!block.fault()) block.spoil({ message, hint, at: link.at, key: "extends" });
    };
    const reference = textOf(link);
    if (reference === undefined) return spoil(`extends ${kindOf(link)}`, "Give exactly one name.");
    const parent = find(reference);
    if (!parent) {
      const hint = suggest(reference, references) ?? "Define it, or remove the extends.";
      return spoil(`extends "${reference}", which is not defined`, hint);
    }
    if (chain.includes(parent)) {
      const names = [block, ...chain.slice(chain.indexOf(parent))].map(({ name }) => name);
      return spoil(`is in an extends loop: ${names.join(" -> ")}`, "Remove one of these extends.");
    }
    if (chain.length > LIMITS.extendsDepth) {
      return spoil(`is in a chain of more than ${LIMITS.extendsDepth} extends`, "Shorten the chain.");
    }
    const inherited = resolve(parent, chain);
    if (inherited) return merge(inherited, own);
    return spoil(`extends "${reference}", which has an error`, `Mend "${parent.name}" first.`);
  }

  for (const block of blocks) resolve(block, []);
  return resolved;
}
