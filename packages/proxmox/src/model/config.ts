// Writes to a guest's configuration.
import { DriverError, type Operation } from "@spindrift/core";
import type { Client } from "../api/client.ts";
import { perform } from "../api/tasks.ts";
import type { Parameters } from "../api/transport.ts";
import type { Config } from "../api/wire.ts";
import { revisedParts } from "../kinds/machine/shared/declared-options.ts";
import { type Edit, edits, valuesOf } from "../kinds/machine/shared/edits.ts";
import type { Spec } from "../kinds/machine/spec.ts";
import { formatSize, type Resize } from "./disks.ts";
import { type Guest, guestPath, hibernatedError, isHibernated } from "./guests.ts";
import { writeNotes } from "./notes.ts";
import { isDiskSlot } from "./volumes.ts";

/** The write that makes these edits. It keeps the mark, and notes what is now declared. */
export function parametersFor(
  guest: Guest,
  spec: Spec,
  list: readonly Edit[],
  stamp = guest.notes.stamp,
): Config {
  if (list.length === 0 && stamp === guest.notes.stamp) return {};
  const { description: text = guest.notes.text, tags, ...values } = valuesOf(list);
  const waiting = edits(guest, spec)
    .map(({ field }) => field)
    .filter((field) => !list.some((edit) => edit.field === field));
  const description = writeNotes({
    text,
    stamp: stamp && { ...stamp, set: revisedParts(stamp, spec, guest.type, waiting) },
  });
  return {
    ...values,
    ...(tags === "" ? { delete: "tags" } : tags && { tags }),
    ...(description !== writeNotes(guest.notes) && { description }),
  };
}

export async function writeSettings(
  client: Client,
  operation: Operation,
  guest: Guest,
  values: Config,
): Promise<void> {
  if (isHibernated(guest) && Object.keys(values).length > 0) throw hibernatedError(guest);
  if (values.cipassword) client.context.conceal(values.cipassword);
  await writeConfig(client, operation, guest, values);
}

/** Writes only if the config is still the one that was read. */
export async function writeConfig(
  client: Client,
  operation: Operation,
  guest: Guest,
  values: Parameters,
): Promise<void> {
  const keys = Object.keys(values);
  if (keys.length === 0) return;
  await perform(client, operation, {
    what: `configuring ${guest.name}`,
    // Making a disk can outlast a request, and only POST does it in a task.
    method: guest.type === "qemu" && keys.some(isDiskSlot) ? "POST" : "PUT",
    path: guestPath(guest, "config"),
    parameters: { digest: guest.config.digest, ...values },
  });
}

export async function grow(
  client: Client,
  operation: Operation,
  guest: Guest,
  disks: readonly Resize[],
): Promise<void> {
  for (const { slot, from, to } of disks) {
    if (isHibernated(guest)) throw hibernatedError(guest);
    if (from === undefined) {
      throw new DriverError("fatal", `${guest.name} has no ${slot} disk to grow`, {
        hint: "Name one of its disks under `disk_size`.",
      });
    }
    await perform(client, operation, {
      what: `growing ${slot} of ${guest.name} to ${formatSize(to)}`,
      method: "PUT",
      path: guestPath(guest, "resize"),
      parameters: { disk: slot, size: formatSize(to) },
    });
  }
}
