import { posix } from "node:path";
import { type Change, DriverError, type MachineSpecRequest } from "@spindrift/core";
import type { Client } from "../client.ts";
import { readDefinition } from "../domains.ts";
import { type Host, ifPresent } from "../rpc/index.ts";
import { openSession } from "../session.ts";
import { requireNoClones } from "../storage/bases.ts";
import { parseXml } from "../xml.ts";
import { domainOf } from "./identity.ts";
import { readStored } from "./marks.ts";
import { redefine, requireChangeable } from "./redefine.ts";
import { ceilingOf, resize, sizeOf } from "./sizing.ts";
import { type Spec, sourceOf } from "./spec.ts";
import { showVolume } from "./volumes.ts";

type Request = MachineSpecRequest<Spec>;

const SIZE_FIELDS = ["cpu", "mem"] as const;

/** An `image` as POOL/VOLUME, or as it is if no pool has that path. */
async function imageName(host: Host, image: string, pool: string, request: Request): Promise<string> {
  if (!image.includes("/")) return showVolume({ pool, name: image });
  if (!image.startsWith("/")) return image;
  const path = posix.normalize(image);
  const volume = await ifPresent(host.call("volumeLookupByPath", { path }, request));
  return volume ? showVolume(volume) : path;
}

/**
 * The source is stored as it was written, so that a map with relative paths works from any folder. A bare
 * volume name was then in the pool that got the machine's own volumes.
 */
async function isSameSource(
  client: Client,
  stored: string,
  storedPool: string | undefined,
  request: Request,
): Promise<boolean> {
  const { field, value } = sourceOf(request.spec);
  if (stored === value) return true;
  const { context } = client;
  if (field === "image_file") return context.resolvePath(stored) === context.resolvePath(value);
  if (field !== "image") return false;
  const [before, now] = await Promise.all([
    imageName(client.host(), stored, storedPool ?? "default", request),
    imageName(client.host(), value, request.spec.pool ?? "default", request),
  ]);
  return before === now;
}

export async function diff(client: Client, request: Request): Promise<Change[]> {
  const host = client.host();
  const { spec } = request;
  const domain = domainOf(request.machine);
  const [definition, active] = await Promise.all([
    readDefinition(host, domain, request),
    host.call("domainIsActive", { domain }, request),
  ]);
  const live = active ? parseXml(await host.call("domainGetXml", { domain }, request)) : definition;
  const defined = sizeOf(definition);
  // The balloon moves a guest's current memory about, so only a different ceiling shows that a restart is due.
  const sameMemory = ceilingOf(live).mem === ceilingOf(definition).mem;
  const running = { cpu: sizeOf(live).cpu, mem: sameMemory ? defined.mem : sizeOf(live).mem };

  const changes: Change[] = [];
  for (const field of SIZE_FIELDS) {
    const to = spec[field];
    const from = defined[field] === to ? running[field] : defined[field];
    if (to !== undefined && from !== to)
      changes.push({ field, from, to, ...(active && { needs: "restart" }) });
  }
  // Refuses now what `update` would refuse after the machine had been stopped for it.
  resize(definition, spec);

  const { source, volumes } = readStored(definition);
  const { field, value } = sourceOf(spec);
  if (source !== undefined && !(await isSameSource(client, source, volumes[0]?.pool, request)))
    changes.push({ field, from: source, to: value, needs: "replace" });
  else if (changes.length > 0) {
    await requireChangeable(host, domain, request);
    if (active) await requireNoClones(openSession(client, request), definition);
  }
  return changes;
}

export async function update(
  client: Client,
  request: Request & { readonly changes: readonly Change[] },
): Promise<void> {
  const wanted: { cpu?: number; mem?: number } = {};
  for (const { field, to } of request.changes) {
    if (field !== "cpu" && field !== "mem")
      throw new DriverError("unsupported", `Changing ${field} takes a new machine`);
    wanted[field] = Number(to);
  }
  await redefine(client, domainOf(request.machine), request, (definition) => resize(definition, wanted));
}
