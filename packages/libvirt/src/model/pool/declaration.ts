import { posix } from "node:path";
import { secret, text } from "@spindrift/core";
import * as z from "zod";
import { element, type XmlElement } from "../../api/xml.ts";
import {
  type Declared,
  type Edits,
  editPermissions,
  ifDeclared,
  put,
  putAttribute,
  putList,
  putRows,
  putText,
} from "../edit.ts";
import {
  converted,
  fields,
  hostPath,
  joined,
  name,
  pciAddress,
  permissions,
  shorthand,
  whole,
  yesNo,
} from "../values.ts";

const host = converted("a host, or host:port", (written) => {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(written) ?? [];
  const address = bracketed ?? plain;
  return address ? { name: address, port } : undefined;
});

const pciPart = converted("a number such as 0x1f", (written) =>
  /^(0x[\da-f]+|\d+)$/i.test(written) ? Number(written) : undefined,
);

const adapter = fields({
  type: text,
  name: text,
  parent: text,
  managed: yesNo,
  parent_wwnn: text,
  parent_wwpn: text,
  parent_fabric_wwn: text,
  wwnn: text,
  wwpn: text,
  parent_address: fields({
    unique_id: whole,
    address: z.strictObject({ domain: pciPart, bus: pciPart, slot: pciPart, function: pciPart }),
  }),
});

const auth = z
  .strictObject({
    username: name,
    type: z.enum(["chap", "ceph"]).nullish(),
    password: secret(text.nullish()),
    secret: z.strictObject({ type: z.enum(["uuid", "usage"]), value: name }).nullish(),
  })
  .refine(
    (given) => Boolean(given.password) !== Boolean(given.secret),
    "expected either a password or a secret",
  );

export const poolSource = fields({
  devices: z.array(
    shorthand((path) => ({ path }), z.strictObject({ path: name, part_separator: yesNo.nullish() })),
  ),
  dir: name,
  initiator: name,
  adapter,
  hosts: z.array(host),
  auth,
  name,
  format: name,
});

export const poolArgs = fields({
  ptype: name,
  // libvirt drops a trailing slash.
  target: hostPath.transform((path) => posix.resolve(path)),
  permissions,
  source: joined(poolSource),
});

export type PoolArgs = z.output<typeof poolArgs>;
type PoolSource = z.output<typeof poolSource>;

/** How a pool refers to its secret. */
export interface Login {
  readonly type: "chap" | "ceph";
  readonly username: string;
  readonly secret: { readonly uuid: string } | { readonly usage: string };
}

function editSource(pool: XmlElement, source: PoolSource, login: Declared<Login>): void {
  const dir = source.format === "cifs" ? source.dir?.replace(/^\/+/, "") : source.dir;
  putRows(pool, "source/host", source.hosts);
  putRows(pool, "source/device", source.devices);
  putAttribute(pool, "source/dir", "path", dir);
  putAttribute(pool, "source/format", "type", source.format);
  putAttribute(pool, "source/initiator/iqn", "name", source.initiator);
  putText(pool, "source/name", source.name);
  const { parent_address: parent, ...attributes } = source.adapter ?? {};
  const address = parent?.address;
  put(pool, "source/adapter", attributes);
  put(pool, "source/adapter/parentaddr", { unique_id: parent?.unique_id });
  put(
    pool,
    "source/adapter/parentaddr/address",
    address && pciAddress([address.domain, address.bus, address.slot, address.function]),
  );
  const auths = ifDeclared(login, ({ type, username, secret: reference }) => [
    element("auth", { type, username }, element("secret", reference)),
  ]);
  putList(pool, "source/auth", auths);
}

/** A running pool shows the permissions that it finds, such as those of a mounted share, so `live` leaves them out. */
export function poolEdits(args: PoolArgs, login: Declared<Login>, live: boolean): Edits {
  return {
    ptype: (pool) => void Object.assign(pool.attributes, args.ptype && { type: args.ptype }),
    target: (pool) => putText(pool, "target/path", args.target ?? undefined),
    permissions: (pool) => editPermissions(pool, live ? undefined : args.permissions),
    source: (pool) => editSource(pool, args.source ?? {}, login),
  };
}
