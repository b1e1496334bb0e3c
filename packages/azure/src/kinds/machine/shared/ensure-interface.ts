import { DriverError } from "@spindrift/core";
import { type Client, find } from "../../../api/client.ts";
import { ifAbsent, ifUnchanged, retryOnConflict } from "../../../api/edit.ts";
import { fatal } from "../../../api/errors.ts";
import { nameOf, same } from "../../../api/ids.ts";
import { write } from "../../../api/tasks.ts";
import { addressRecord, interfaceRecord } from "../../../api/wire.ts";
import { type Reference, referTo } from "../../../model/network.ts";
import { markOf, withTags } from "../../../model/tags.ts";
import { nameTaken } from "./findings.ts";
import { ownIds } from "./ids.ts";
import { addressBody, type InterfaceRequest, interfaceBody, tagsFor } from "./interface-body.ts";
import { interfaceMismatches, whyAddressUnusable } from "./mismatches.ts";

export const TAKEN_HINT = "Delete it, or choose another iface_name.";

export async function ensureAddress(client: Client, request: InterfaceRequest): Promise<Reference> {
  const { addressId: path } = ownIds(client, request);
  const existing = await find(client, path, addressRecord, request);
  const fault = existing && whyAddressUnusable(client, existing, request);
  if (fault) throw fatal(`The address ${nameOf(path)} ${fault}`, TAKEN_HINT);
  if (existing && markOf(existing) === undefined) return referTo(path, false);
  // One that an earlier attempt left keeps whatever has been set on it since, such as a DNS name.
  const call = existing
    ? ifUnchanged("PATCH", existing, { tags: withTags(existing, tagsFor(request)) })
    : ifAbsent(path, addressBody(request));
  await write(client, `the creation of ${nameOf(path)}`, call, request);
  return referTo(path, request.mark !== undefined);
}

/** Makes the address and the interface, or takes over those that an earlier attempt left. */
export function ensureInterface(client: Client, request: InterfaceRequest): Promise<Reference> {
  const { name, spec, mark } = request;
  const { vmId, nicId: path } = ownIds(client, request);
  return retryOnConflict(client, request, async () => {
    const existing = await find(client, path, interfaceRecord, request);

    if (mark !== undefined && same(existing?.properties.virtualMachine?.id, vmId))
      throw new DriverError("conflict", nameTaken(spec, name));
    const faults = existing ? interfaceMismatches(client, existing, request).map(({ fault }) => fault) : [];
    if (faults.length > 0) throw fatal(`The interface ${nameOf(path)} ${faults.join(", and ")}`, TAKEN_HINT);
    if (existing && markOf(existing) === undefined) return referTo(path, false);

    request.progress(`creating the interface ${nameOf(path)}`);
    const address = spec.allocate_public_ip ? await ensureAddress(client, request) : undefined;
    const body = interfaceBody(client, request, address);
    const call = existing ? ifUnchanged("PUT", existing, body) : ifAbsent(path, body);
    await write(client, `the creation of ${nameOf(path)}`, call, request);
    return referTo(path, mark !== undefined);
  });
}
