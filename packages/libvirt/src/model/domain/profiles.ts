// Disk and NIC profiles, from the target's settings or pillar.
import { isJsonArray, isJsonObject, type Json, membersOf, overlay, type Target } from "@spindrift/core";
import * as z from "zod";
import { notFound } from "../../api/index.ts";
import { type Disk, disk } from "../disk/declaration.ts";
import type { Declared } from "../edit.ts";
import { type Nic, nic } from "../hardware/interfaces.ts";
import { parse } from "../values.ts";

/** A profile is a mapping by name, a list of such mappings, or a list of flat entries. */
function flatten(profile: Json): Json[] {
  return (isJsonArray(profile) ? profile : [profile]).flatMap((item): Json[] => {
    if (!isJsonObject(item)) return [item];
    const members = membersOf(item);
    if (!members.every(({ value }) => value === null || isJsonObject(value))) return [item];
    return members.map(({ key, keyWritten, value }) =>
      overlay(isJsonObject(value) ? value : {}, { name: keyWritten ?? String(key) }),
    );
  });
}

/** Undefined when neither is declared, which leaves the domain's devices alone. */
async function merge<Item extends { readonly name?: Declared<string> }>(
  target: Target,
  kind: { readonly key: string; readonly schema: z.ZodType<Item>; readonly builtIn: Item },
  profile: Declared<string>,
  own: Declared<readonly Item[]>,
): Promise<readonly Item[] | undefined> {
  if (!profile) return own ?? undefined;
  const key = `${kind.key}:${profile}`;
  const found = (await target.option(key)) ?? undefined;
  // Salt falls back on the default, so that a slip of the keys replaces a domain's disks.
  if (found === undefined && profile !== "default") {
    throw notFound(`There is no profile ${key}`, "Define it in the provider's settings or in pillar.");
  }
  const items = found === undefined ? [kind.builtIn] : parse(z.array(kind.schema), flatten(found), key);
  for (const item of own ?? []) {
    const base = items.find(({ name }) => name && name === item.name);
    if (base) Object.assign(base, item);
    else items.push(item);
  }
  return items;
}

export async function declaredDisks(
  target: Target,
  profile: Declared<string>,
  own: Declared<readonly Disk[]>,
): Promise<readonly Disk[] | undefined> {
  const builtIn = { name: "system", size: 8192, sizeIsDefault: true };
  const disks = await merge<Disk>(target, { key: "virt:disk", schema: disk, builtIn }, profile, own);
  return disks?.map((each) => {
    const given = own?.find(({ name }) => name && name === each.name);
    // A profile's size was not meant for a file that the user names.
    return given?.size || given?.source_file ? { ...each, sizeIsDefault: !given.size } : each;
  });
}

export function declaredNics(
  target: Target,
  profile: Declared<string>,
  own: Declared<readonly Nic[]>,
): Promise<readonly Nic[] | undefined> {
  return merge<Nic>(target, { key: "virt:nic", schema: nic, builtIn: { name: "eth0" } }, profile, own);
}
