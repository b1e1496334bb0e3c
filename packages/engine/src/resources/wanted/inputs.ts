// Digests of the configuration that a plan was made from. Saved plans depend on how they are made.
import { describeKeys, isSecretKey, type JsonObject, pickMembers } from "@spindrift/core";
import { digest } from "../../runtime/marks/mark.ts";
import type { CheckedProvider } from "../../runtime/providers/connection.ts";
import type { DriverKeys } from "../../runtime/providers/driver-keys.ts";
import { canonical, slowDigest, withoutSecretLines } from "../../runtime/secrets/canonical.ts";
import type { Session } from "../../runtime/session.ts";
import { machineSettings, STRUCTURE_KEYS } from "../../runtime/settings/common.ts";
import type { Wanted } from "./wanted.ts";

/** No credential has a part in any of these. */
export interface PlanInputs {
  readonly providers: Readonly<Record<string, string>>;
  /** By qualified name, whatever the kind. */
  readonly machines: Readonly<Record<string, string>>;
  /** By qualified name, for those that have any. */
  readonly userdata: Readonly<Record<string, string>>;
  /** A slow digest of the lines that may hold a secret, which the others leave out. Absent if there are none. */
  readonly secretLines?: string | undefined;
}

/** A part of the configuration as text: with the lines that may hold a secret masked, and with known credentials alone. */
interface Texts {
  readonly masked: string;
  readonly exact: string;
}

export interface Inputs {
  readonly inputs: PlanInputs;
  /** By qualified name, a quick digest of all its values but credentials. It is not for a plan. */
  readonly exact: ReadonlyMap<string, string>;
}

export function inputsOf(
  session: Session,
  wanted: readonly Wanted[],
  checked: ReadonlyMap<string, CheckedProvider | undefined>,
): Inputs {
  const providers = new Map<string, Texts>();
  const machines = new Map<string, Texts>();
  const userdata = new Map<string, Texts>();
  const exact = new Map<string, string>();
  for (const one of wanted) {
    const { key, config } = one;
    const { id } = config.provider;
    const provider = checked.get(id);
    if (!providers.has(id))
      providers.set(id, textsOf(session, withoutLogin(config.provider.settings.values, provider)));
    const read = pickMembers(one.values, (setting) => setting !== "userdata" && isRead(setting, one));
    const own = textsOf(session, { at: [id, config.profile, config.requires], read });
    const data =
      one.values.userdata === undefined ? undefined : textsOf(session, { data: one.values.userdata });
    machines.set(key, own);
    if (data) userdata.set(key, data);
    exact.set(key, digest(own.exact + (data?.exact ?? ""), 16));
  }

  const digests = (parts: ReadonlyMap<string, Texts>): Record<string, string> =>
    Object.fromEntries([...parts].map(([name, { masked }]) => [name, digest(masked, 32)]));
  const inputs = { providers: digests(providers), machines: digests(machines), userdata: digests(userdata) };
  const hidden = [...providers, ...machines, ...userdata]
    .filter(([, texts]) => texts.exact !== texts.masked)
    .map(([name, texts]) => `${name} ${texts.exact}`)
    .sort()
    .join("\n");
  if (!hidden) return { inputs, exact };
  const salt = Object.values(inputs).flatMap(Object.values).sort().join();
  return { inputs: { ...inputs, secretLines: slowDigest(hidden, salt) }, exact };
}

/** The main file's other keys, such as its log file, are no part of a machine. Nor are a deploy's, without a deploy. */
function isRead(key: string, { deploy, keys }: Wanted): boolean {
  if (STRUCTURE_KEYS.includes(key) || isCredential(key, keys)) return false;
  if (!keys || keys.specKeys.open || Object.hasOwn(machineSettings.shape, key)) return true;
  return (deploy ? keys.entryKeys : keys.specKeys).known.has(key);
}

/** Not even whether one is set counts, so that hosts which differ only in the credentials that they hold agree. */
function isCredential(key: string, keys: DriverKeys | undefined): boolean {
  return isSecretKey(key) || Boolean(keys?.connectionKeys.secret.has(key) || keys?.entryKeys.secret.has(key));
}

function textsOf({ fileSecrets: { credentials } }: Session, value: JsonObject): Texts {
  return {
    masked: canonical({ value }, (text) => withoutSecretLines(credentials.text(text))),
    exact: canonical({ value }, credentials.text),
  };
}

/**
 * A provider's own keys, apart from its login. A plan may be made with one login and applied with another, and its scope
 * shows that both reach the same account.
 */
export function withoutLogin(values: JsonObject, provider: CheckedProvider | undefined): JsonObject {
  const keys = provider ? describeKeys(provider.driver.settings).keys : [];
  const isOwn = (key: string): boolean =>
    !provider ||
    key === "driver" ||
    provider.keys.connectionKeys.open ||
    provider.keys.connectionKeys.known.has(key);
  const local = new Set(keys.filter(({ keyClass }) => keyClass === "local").map(({ name }) => name));
  return pickMembers(
    values,
    (key, value) => value !== null && isOwn(key) && !local.has(key) && !isCredential(key, provider?.keys),
  );
}
