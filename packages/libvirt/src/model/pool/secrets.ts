// A pool's password lives in a libvirt secret, which never gives it back.
import { scrypt } from "node:crypto";
import { promisify } from "node:util";
import { type Secret, type Session, unsupported } from "../../api/index.ts";
import { descendants, element, find, serializeXml, valueAt, type XmlElement } from "../../api/xml.ts";
import { type Declared, putText } from "../edit.ts";
import { documentsOf, readRecords } from "../usage/refs.ts";
import type { Login, PoolArgs } from "./declaration.ts";
import { listPools } from "./read.ts";

const KINDS = {
  ceph: { usageType: 2, usage: "ceph", key: "name" },
  chap: { usageType: 3, usage: "iscsi", key: "target" },
} as const;
const LOGIN_TYPES: Readonly<Record<string, Login["type"]>> = {
  rbd: "ceph",
  iscsi: "chap",
  "iscsi-direct": "chap",
};

export interface NewPassword {
  readonly xml: XmlElement;
  readonly value: Buffer;
}

interface LoginPlan {
  readonly login: Declared<Login>;
  /** Undefined if the secret already holds the password. */
  readonly password?: NewPassword | undefined;
}

/** Kept as the secret's description. It is slow to compute, so that it is slow to guess from. */
async function passwordHash(value: Buffer, uuid: string): Promise<string> {
  const digest = (await promisify(scrypt)(value, uuid, 16)) as Buffer;
  return `spindrift/1 scrypt=${digest.toString("hex")}`;
}

function findSecret(session: Session, { type, secret }: Login): Promise<Secret | undefined> {
  if ("uuid" in secret) return session.find("secretLookupByUuid", secret);
  return session.find("secretLookupByUsage", { usageType: KINDS[type].usageType, usageId: secret.usage });
}

export async function planLogin(
  session: Session,
  name: string,
  args: PoolArgs,
  before: XmlElement,
): Promise<LoginPlan> {
  const auth = args.source?.auth;
  if (!auth) return { login: auth };
  const ptype = args.ptype ?? before.attributes.type ?? "";
  const type = auth.type ?? LOGIN_TYPES[ptype];
  if (!type) throw unsupported(`source: a pool of type ${ptype} takes no auth`);
  const reference: Record<string, string> = auth.secret
    ? { [auth.secret.type]: auth.secret.value }
    : (find(before, "source/auth/secret")?.attributes ?? {});
  const { uuid, usage = `pool_${name}` } = reference;
  const login = { type, username: auth.username, secret: uuid ? { uuid } : { usage } };
  if (!auth.password) return { login };

  session.context.conceal(auth.password);
  const value = Buffer.from(auth.password, type === "ceph" ? "base64" : "utf8");
  const secret = await findSecret(session, login);
  if (!secret) {
    const purpose = element("usage", { type: KINDS[type].usage }, element(KINDS[type].key, {}, usage));
    const xml = element(
      "secret",
      { ephemeral: "no", private: "yes" },
      uuid && element("uuid", {}, uuid),
      purpose,
    );
    return { login, password: { xml, value } };
  }
  const xml = await session.xml("secretGetXml", { secret });
  const same = valueAt(xml, "description") === (await passwordHash(value, secret.uuid));
  return { login, password: same ? undefined : { xml, value } };
}

/** The fingerprint is written last, so it never vouches for a value that was not stored. */
export async function storePassword(session: Session, { xml, value }: NewPassword): Promise<void> {
  const document = structuredClone(xml);
  const secret = await session.call("secretDefineXml", { xml: serializeXml(document) });
  await session.call("secretSetValue", { secret, value });
  putText(document, "uuid", secret.uuid);
  putText(document, "description", await passwordHash(value, secret.uuid));
  await session.call("secretDefineXml", { xml: serializeXml(document) });
}

/** Removes the secret that was made for this pool, unless a domain or another pool logs in with it. */
export async function forgetPassword(session: Session, name: string, pool: XmlElement): Promise<void> {
  const usage = `pool_${name}`;
  if (valueAt(pool, "source/auth/secret/@usage") !== usage) return;
  const type = valueAt(pool, "source/auth/@type") === "ceph" ? "ceph" : "chap";
  const secret = await findSecret(session, { type, username: "", secret: { usage } });
  if (!secret) return;
  const [records, pools] = await Promise.all([readRecords(session), listPools(session)]);
  const documents = [...records.flatMap(documentsOf), ...pools.map(({ xml }) => xml)];
  const isOurs = ({ name: tag, attributes }: XmlElement): boolean =>
    tag === "secret" && (attributes.usage === usage || attributes.uuid === secret.uuid);
  if (documents.flatMap(descendants).some(isOurs))
    session.warn(`The secret ${usage} is kept: it is still in use`);
  else await session.call("secretUndefine", { secret });
}
