import type { Change, MachineSpecRequest } from "@spindrift/core";
import { type Client, openSession, unsupported } from "../../api/index.ts";
import { growFirstDisk } from "../../model/disk/first.ts";
import { redefine } from "../../model/domain/define.ts";
import { readDefinition } from "../../model/domain/read.ts";
import { domainOf } from "../../model/machine.ts";
import { editHardware, type Hardware } from "./shared/definition.ts";
import type { Spec } from "./spec.ts";

export async function update(
  client: Client,
  request: MachineSpecRequest<Spec> & { readonly changes: readonly Change[] },
): Promise<void> {
  const session = openSession(client, request);
  const domain = domainOf(request.machine);
  const wanted: Hardware = {};
  let gibibytes: number | undefined;
  for (const { field, to } of request.changes) {
    if (field === "cpu" || field === "mem") wanted[field] = Number(to);
    else if (field === "network" || field === "bridge") wanted[field] = String(to);
    else if (field === "vm_type") wanted[field] = to === "kvm" ? to : "qemu";
    else if (field === "disk_size") gibibytes = Number(to);
    else throw unsupported(`Changing ${field} takes a new machine`);
  }
  await redefine(session, domain, (definition) => editHardware(definition, wanted));
  if (gibibytes !== undefined)
    await growFirstDisk(session, domain, await readDefinition(session, domain), gibibytes);
}
