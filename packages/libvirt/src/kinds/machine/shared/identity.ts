import { createHash } from "node:crypto";
import type { Machine, Operation } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import type { Domain } from "../../../api/rpc/index.ts";
import { decode, uuid } from "../../../api/rpc/xdr.ts";
import { valueAt } from "../../../api/xml.ts";
import { capabilities } from "../../../model/host.ts";

export function domainOf({ name, id }: Machine): Domain {
  return { name, uuid: id, id: -1 };
}

/** Every attempt at one create defines the same UUID, so a second attempt finds what the first one made. */
export function uuidFor(token: string): string {
  const bytes = createHash("sha256").update(token).digest();
  // The bits that say "version 4", which some guests check.
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x40, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return decode(uuid, bytes.subarray(0, 16));
}

/** The same by whatever route the host is reached. Neither its name nor its UUID is reliably unique alone. */
export function scopeOf(client: Client, request: Operation): Promise<string> {
  return client.once("scope", request.signal, async () => {
    const host = client.host();
    const { name, session, user } = host.address;
    const [hostname, abilities] = await Promise.all([
      host.call("connectGetHostname", {}, request),
      capabilities(client, request),
    ]);
    const owner = session ? `${user ?? client.context.env.USER}@` : "";
    return `${name} on ${owner}${hostname} (${valueAt(abilities, "host/uuid") ?? "no UUID"})`;
  });
}
