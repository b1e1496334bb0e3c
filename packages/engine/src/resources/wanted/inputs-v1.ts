import type { MachineSet, Provider } from "@spindrift/config";
import {
  createMasker,
  isJsonArray,
  isJsonObject,
  isSecretKey,
  type Json,
  type JsonObject,
  MASK,
  type Masker,
  maskSecretKeys,
} from "@spindrift/core";
import { digest } from "../../runtime/marks/mark.ts";
import type { CheckedProvider } from "../../runtime/providers/connection.ts";
import type { Session } from "../../runtime/session.ts";
import { STRUCTURE_KEYS } from "../../runtime/settings/common.ts";
import { concealSecrets } from "../../runtime/settings/key-set.ts";
import { withoutNulls } from "../../runtime/settings/parse.ts";
import type { PlanInputs } from "./inputs.ts";
import type { Wanted } from "./wanted.ts";

/** The digests as a plan without `providers` holds them. Stored plans and Temporal histories depend on every detail. */
export function firstInputsOf(
  session: Session,
  { secrets }: MachineSet,
  wanted: readonly Wanted[],
  checked: ReadonlyMap<string, CheckedProvider | undefined>,
): PlanInputs {
  const masker = createMasker();
  for (const secret of [...session.config.secrets, ...secrets]) masker.add(secret);
  for (const { config, values } of wanted) {
    const provider = checked.get(config.provider.id);
    if (!provider) continue;
    concealSecrets(masker, config.provider.settings.values, provider.keys.everyKey);
    concealSecrets(masker, values, provider.keys.entryKeys);
  }

  const providers = new Map<string, string>();
  const machines = new Map<string, string>();
  const userdata = new Map<string, string>();
  for (const { name, config, values } of wanted) {
    const { id } = config.provider;
    const provider = checked.get(id);
    const keys = provider?.keys.entryKeys;
    // The main file's other keys, such as its log file, are no part of a machine.
    const read = Object.entries(values).filter(
      ([key]) => !STRUCTURE_KEYS.includes(key) && (!keys || keys.open || keys.known.has(key)),
    );
    const { userdata: data, ...rest } = Object.fromEntries(read);
    if (!providers.has(id)) providers.set(id, providerDigest(session, config.provider, provider));
    const own = fingerprint(masker, provider, rest);
    machines.set(name, digest(JSON.stringify([id, config.profile, config.requires, own]), 32));
    if (data !== undefined) userdata.set(name, fingerprint(masker, provider, { data }));
  }
  return {
    providers: Object.fromEntries(providers),
    machines: Object.fromEntries(machines),
    userdata: Object.fromEntries(userdata),
  };
}

/** Its credentials are left out by key alone: a password such as "root" must not hide the user's name too. */
export function providerDigest(
  { config }: Session,
  { settings: { values } }: Provider,
  checked: CheckedProvider | undefined,
): string {
  const credentials = new Set(
    [...config.providers.values()].flatMap(({ settings }) =>
      Object.entries(settings.values).flatMap(([key, value]) => (isSecretKey(key) ? [String(value)] : [])),
    ),
  );
  const masker = createMasker();
  for (const secret of config.secrets) if (!credentials.has(secret)) masker.add(secret);
  return fingerprint(masker, checked, values);
}

/**
 * No secret goes into a digest, since a guess at it could then be checked. Nor does whether one is set, so
 * that hosts which differ only in the credentials that they hold agree.
 */
function fingerprint(masker: Masker, provider: CheckedProvider | undefined, values: JsonObject): string {
  const isSecret = (key: string): boolean | undefined =>
    provider?.keys.connectionKeys.secret.has(key) || provider?.keys.entryKeys.secret.has(key);
  const open = Object.fromEntries(Object.entries(withoutNulls(values)).filter(([key]) => !isSecret(key)));
  return digest(canonical(masker.json(maskSecretKeys(open))), 32);
}

/** JSON without masked entries, and with sorted keys so that the order of a file's lines means nothing. */
function canonical(value: Json): string {
  if (isJsonArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value)
    .filter((key) => value[key] !== MASK)
    .sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key] ?? null)}`).join()}}`;
}
