// Disk and NIC profiles, from the target's settings or pillar.
import { DriverError, isJsonArray, isJsonObject, type Json, type Target } from "@spindrift/core";
import * as z from "zod";
import type { Declared } from "../edit.ts";
import { parse } from "../values.ts";
import { type Disk, disk } from "./disks.ts";
import { type Nic, nic } from "./interfaces.ts";

/** A profile is a mapping by name, a list of such mappings, or a list of flat entries. */
function flatten(profile: Json): Json[] {
  return (isJsonArray(profile) ? profile : [profile]).flatMap((item): Json[] => {
    if (!isJsonObject(item)) return [item];
    const entries = Object.entries(item);
    const byName = entries.every(([, value]) => value === null || isJsonObject(value));
    return byName
      ? entries.map(([name, value]) => ({ ...(isJsonObject(value) ? value : {}), name }))
      : [item];
  });
}

/** Undefined when neither is declared, which leaves the domain's devices alone. */
async function merge<Item extends { readonly name?: Declared<string> }>(
  target: Target,
  kind: { readonly key: string; readonly schema: z.ZodType<Item>; readonly builtIn: Json },
  profile: Declared<string>,
  own: Declared<readonly Item[]>,
): Promise<readonly Item[] | undefined> {
  if (!profile) return own ?? undefined;
  const key = `${kind.key}:${profile}`;
  const found = (await target.option(key)) ?? (profile === "default" ? kind.builtIn : undefined);
  // Salt falls back on the default, so that a slip of the keys replaces a domain's disks.
  if (found === undefined) {
    throw new DriverError("not-found", `There is no profile ${key}`, {
      hint: "Define it in the provider's settings or in pillar.",
    });
  }
  const items = parse(z.array(kind.schema), flatten(found), key);
  for (const item of own ?? []) {
    const base = items.find(({ name }) => name && name === item.name);
    if (base) Object.assign(base, item);
    else items.push(item);
  }
  return items;
}

export function declaredDisks(
  target: Target,
  profile: Declared<string>,
  own: Declared<readonly Disk[]>,
): Promise<readonly Disk[] | undefined> {
  return merge(target, { key: "virt:disk", schema: disk, builtIn: { system: { size: 8192 } } }, profile, own);
}

export function declaredNics(
  target: Target,
  profile: Declared<string>,
  own: Declared<readonly Nic[]>,
): Promise<readonly Nic[] | undefined> {
  return merge(target, { key: "virt:nic", schema: nic, builtIn: { eth0: {} } }, profile, own);
}

export async function imagesHome(target: Target): Promise<string> {
  return parse(z.string().nullish(), await target.option("virt:images"), "virt:images") ?? "/srv/salt-images";
}
