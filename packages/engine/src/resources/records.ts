// A driver's records, as they come in and as they go out to callers.
import {
  type Dependant,
  type Driver,
  DriverError,
  type Json,
  type JsonObject,
  type Machine,
  type Resource,
} from "@spindrift/core";
import type { ZodType } from "zod";
import * as z from "zod";
import { isMachine } from "../runtime/names.ts";
import type { ProviderConnection } from "../runtime/providers/connection.ts";
import type { ListedMachine, ListedResource, StepReport, StepResult } from "../runtime/results.ts";
import { maskSecretFields } from "../runtime/secrets/secret-fields.ts";
import type { Session } from "../runtime/session.ts";

const strings = z.array(z.string());
const identity = {
  scope: z.string(),
  id: z.string().min(1),
  incarnation: z.string(),
  name: z.string().min(1),
};
const contents = {
  mark: z.string().optional(),
  handle: z.custom<Json>().optional(),
  details: z.custom<JsonObject>((value) => typeof value === "object" && value !== null),
};
const resourceRecord = z.object({ ...identity, ...contents }) satisfies ZodType<Resource>;
const machineRecord = z.object({
  ...identity,
  state: z.enum(["running", "stopped", "paused", "pending", "unknown"]),
  status: z.string(),
  size: z.string(),
  image: z.string(),
  privateIps: strings,
  publicIps: strings,
  ...contents,
}) satisfies ZodType<Machine>;

/** Throws for a record that breaks the contract. */
export function checkRecord(driver: Driver, kind: string | undefined, record: Resource): Resource {
  const parsed = (kind === undefined ? machineRecord : resourceRecord).safeParse(record);
  if (parsed.success) return kind === undefined ? parsed.data : { ...parsed.data, kind };
  const faults = parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
  const which = z.object({ id: z.string() }).safeParse(record).data?.id;
  throw new DriverError(
    "fatal",
    `The ${driver.name} driver returned an unreadable record${which ? ` for ${which}` : ""} (${faults.join("; ")})`,
    { hint: "This is a fault in the driver." },
  );
}

type Identity = Pick<Resource, "scope" | "id" | "incarnation">;

export function isSameResource(a: Identity, b: Identity): boolean {
  return a.scope === b.scope && a.id === b.id && (a.incarnation === "" || a.incarnation === b.incarnation);
}

export function vanished(resource: Resource): never {
  throw new DriverError("not-found", `${resource.name} (id ${resource.id}) no longer exists`, {
    hint: "Run the command again to work from what is there now.",
  });
}

export function describeUse(users: readonly Dependant[]): string {
  const names = users.map(({ kind, name }) => `${kind} ${name}`);
  return `it is in use by ${listSome(names)}. Destroy that first, or move it elsewhere`;
}

/** The first few of a list that may be long. */
export function listSome(names: readonly string[], shown = 5): string {
  const more = names.length > shown ? `, ${names.length - shown} more` : "";
  return names.slice(0, shown).join(", ") + more;
}

type Lister = { readonly session: Session; readonly connection: ProviderConnection };

export function listedResource<Found extends Resource>(
  { session, connection }: Lister,
  found: Found,
): Found & ListedResource {
  const { id: provider, driver } = connection.provider;
  return { ...found, provider, driver, details: maskSecretFields(session.masker, found.details) };
}

export function listedMachine(source: Lister, machine: Machine): ListedMachine {
  const { id, image, name, size, status, privateIps, publicIps } = machine;
  const standard = { id, image, name, size, state: status, private_ips: privateIps, public_ips: publicIps };
  const own = source.connection.driver.machines?.summary?.(machine) ?? {};
  return {
    ...listedResource(source, machine),
    summary: { ...standard, ...maskSecretFields(source.session.masker, own) },
  };
}

/** The report of a step that found nothing to do. */
export function unchanged(source: Lister, found: Resource, message: string): StepReport {
  return { status: "unchanged", message, ...reported(source, found) };
}

/** A resource under the key that a step's result has for its kind. */
export function reported(source: Lister, found: Resource): Pick<StepResult, "machine" | "resource"> {
  return isMachine(found)
    ? { machine: listedMachine(source, found) }
    : { resource: listedResource(source, found) };
}
