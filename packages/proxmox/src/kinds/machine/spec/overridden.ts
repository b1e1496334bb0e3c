// A profile can give one setting twice: in a block and beside it, or under two names.
import { isDeepStrictEqual } from "node:util";

/** Two names for one setting. The second is the one that is used. */
const SYNONYMS: readonly [string, string][] = [
  ["host", "create.node"],
  ["host", "clone.target"],
  ["vmid", "clone.newid"],
  ["clone_from", "clone.vmid"],
  ["clone_full", "clone.full"],
  ["clone_format", "clone.format"],
  ["description", "clone.description"],
  ["clone_description", "clone.description"],
  ["clone_description", "description"],
  ["pool", "clone.pool"],
  ["storage", "clone.storage"],
  ["ha-managed", "ha"],
  ["create.ha-managed", "ha"],
  ["image", "ostemplate"],
  ["image", "create.ostemplate"],
  ["pubkey", "ssh-public-keys"],
  ["pubkey", "create.ssh-public-keys"],
];

interface Written {
  readonly create?: object | undefined;
  readonly clone?: boolean | { readonly vmid: number } | undefined;
  readonly clone_from?: string | undefined;
  readonly image?: string | undefined;
}

/** The keys that lose to another which says something else, each with the winner. */
export function overridden(flat: Written): [key: string, winner: string][] {
  const { create = {}, clone } = flat;
  const block = typeof clone === "object" ? clone : undefined;
  const values: Readonly<Record<string, unknown>> = {
    ...flat,
    image: flat.image || undefined,
    clone_from: withoutNode(flat.clone_from),
    ...Object.fromEntries(Object.entries(create).map(([key, value]) => [`create.${key}`, value])),
    ...Object.fromEntries(Object.entries(block ?? {}).map(([key, value]) => [`clone.${key}`, value])),
    "clone.vmid": block && String(block.vmid),
  };
  // Beside a block, `password` is the deploy's login.
  const repeated = Object.keys(create).filter((key) => key !== "password");
  return [...SYNONYMS, ...repeated.map((key): [string, string] => [key, `create.${key}`])].filter(
    ([key, winner]) =>
      values[key] !== undefined &&
      values[winner] !== undefined &&
      !isDeepStrictEqual(values[key], values[winner]),
  );
}

/** The source in `clone_from`, which may be written as NODE:VMID. */
export function withoutNode(source: string | undefined): string | undefined {
  return source?.replace(/^.*:/, "");
}
