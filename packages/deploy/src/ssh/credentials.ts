// What Salt's files give to log in with. ssh adds what its own configuration and agent have.
import type { DeployContext } from "@spindrift/engine";
import { type DeploySettings, settingError } from "../settings.ts";
import { inspectKey, type KeyFile, readKeyFile } from "./key-file.ts";
import { type Environment, options } from "./program.ts";
import { existingFiles, mentions, type UserConfig } from "./user-config.ts";

export interface Credentials {
  readonly key: KeyFile | undefined;
  /** Whether ssh is to offer only the keys that are named, and not all that an agent holds. Undefined leaves it to ssh. */
  readonly namedKeysOnly: boolean | undefined;
  readonly agent: boolean | undefined;
  readonly password: string | undefined;
  readonly passwordOnly?: boolean;
}

export function credentialsOf(
  key: KeyFile | undefined,
  password: string | undefined,
  agent: boolean | undefined,
): Credentials {
  const isSendable = !/[\r\n\0]/.test(password ?? "");
  if (!isSendable && !key)
    throw settingError("password", "The password to log in with has a line break, which ssh cannot send");
  return {
    key,
    password: (isSendable && password) || undefined,
    agent,
    namedKeysOnly: agent ? false : key && true,
  };
}

export function readCredentials(context: DeployContext, settings: DeploySettings): Credentials {
  const name = (["key_filename", "ssh_keyfile", "private_key"] as const).find((one) => settings[one]);
  const key = name && readKeyFile(context, name, settings[name] ?? "");
  // On Proxmox, `password` may be the container's or the provider's, so the more exact name wins.
  return credentialsOf(key, settings.ssh_password || settings.password, settings.ssh_agent);
}

function hasAgent(env: Environment, { agent }: Credentials, config: UserConfig): boolean {
  return agent !== false && (Boolean(env.SSH_AUTH_SOCK) || mentions(config, "IdentityAgent"));
}

/** Errs towards yes, since a new machine's address, and so its part of ssh's configuration, is not yet known. */
export function canLogIn(env: Environment, credentials: Credentials, config: UserConfig): boolean {
  return (
    Boolean(credentials.key ?? credentials.password) ||
    hasAgent(env, credentials, config) ||
    mentions(config, "IdentityFile", "PKCS11Provider", "PreferredAuthentications") ||
    existingFiles(config, "identityfile").length > 0
  );
}

/** Refuses a key that ssh could not use. Returns whether it has a passphrase. */
export async function checkKey(
  env: Environment,
  credentials: Credentials,
  config: UserConfig,
  inspect = inspectKey,
): Promise<boolean> {
  const { key, password } = credentials;
  if (!key) return false;
  const kind = await inspect(env, key);
  if (kind === "open" || hasAgent(env, credentials, config)) return kind === "locked";
  const subject = `"${key.setting}": ${key.path}`;
  if (kind === "public") {
    const hint = "Name the private key, or add it to ssh-agent.";
    throw settingError(key.setting, `${subject} is not an SSH private key, but a public one`, hint);
  }
  if (password || env.SSH_ASKPASS || mentions(config, "UseKeychain")) return true;
  const hint = "Add it to ssh-agent, or give the passphrase as the password.";
  throw settingError(key.setting, `${subject} has a passphrase`, hint);
}

/** What to try when a server has hung up on too many keys before it saw the one, or the password, that was meant for it. */
export function narrower(credentials: Credentials): Credentials | undefined {
  const { key, namedKeysOnly, password, passwordOnly } = credentials;
  if (key && !namedKeysOnly) return { ...credentials, namedKeysOnly: true };
  return password && !passwordOnly ? { ...credentials, passwordOnly: true } : undefined;
}

const yesOrNo = (value: boolean | undefined): string | undefined =>
  value === undefined ? undefined : value ? "yes" : "no";

export function credentialOptions(
  { namedKeysOnly, agent, password, passwordOnly }: Credentials,
  keyPath: string | undefined,
  config: UserConfig,
): string[] {
  const wantsKeys = Boolean(keyPath || agent);
  const preferred = config.get("preferredauthentications")?.split(",");
  const needed = [
    ...(wantsKeys ? ["publickey"] : []),
    ...(password ? ["password", "keyboard-interactive"] : []),
  ];
  const isOff = (name: string): boolean => ["false", "no", "none"].includes(config.get(name) ?? "");
  const ownAgent = agent && isOff("identityagent") ? "SSH_AUTH_SOCK" : undefined;
  const asksPassword = yesOrNo(password !== undefined);
  return options({
    IdentityFile: keyPath,
    IdentitiesOnly: yesOrNo(namedKeysOnly),
    IdentityAgent: agent === false ? "none" : ownAgent,
    PubkeyAuthentication: passwordOnly
      ? "no"
      : wantsKeys && isOff("pubkeyauthentication")
        ? "yes"
        : undefined,
    PreferredAuthentications: preferred && [...new Set([...preferred, ...needed])].join(","),
    PasswordAuthentication: asksPassword,
    KbdInteractiveAuthentication: asksPassword,
    // Before OpenSSH 8.7 this switches the one above back on.
    ChallengeResponseAuthentication: asksPassword,
    BatchMode: password ? "no" : undefined,
    NumberOfPasswordPrompts: 1,
  });
}
