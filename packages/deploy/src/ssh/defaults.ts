// What ssh's configuration adds to a login, for an inventory that is to agree with the deploy.
import { isIP } from "node:net";
import { isConfigError } from "@spindrift/core";
import type { DeployContext, SshDefaults } from "@spindrift/engine";
import type { Environment } from "./program.ts";
import { shared } from "./shared.ts";
import { configuredUser, hasLine, readUserConfig } from "./user-config.ts";

const CARRIED = [
  ...["HostName", "HostKeyAlias", "IdentityFile", "IdentitiesOnly", "IdentityAgent", "CertificateFile"],
  ...["ProxyJump", "ProxyCommand"],
];

/** A host that only the blocks for every host apply to. */
const ANY = { host: "spindrift.invalid", flags: ["-o", "CanonicalizeHostname=no"] };

/** A line that may single out an IP address. */
const FOR_ADDRESSES = /^\s*(Match\b|Host[\s=](?!\s*\*\s*$)(.*[\s"])?[\da-f.:*?!]+["\s]*(\s.*)?$)/im;

export function createSshDefaults(): (context: DeployContext, host: string) => Promise<SshDefaults> {
  const read = shared(async (env: Environment, destination: { host: string }) => {
    const config = await readUserConfig(env, destination);
    const user = await configuredUser(env, destination, config);
    return { config, user, singlesOutAddresses: hasLine(config, FOR_ADDRESSES) };
  });

  async function defaultsFor(env: Environment, host: string): Promise<SshDefaults> {
    const general = await read(env, ANY);
    // A large inventory would otherwise start ssh for each machine.
    const { config, user } = isIP(host) && !general.singlesOutAddresses ? general : await read(env, { host });
    const options = CARRIED.flatMap((name) => {
      const values = config.all(name.toLowerCase());
      const usual = [...general.config.all(name.toLowerCase()), host.toLowerCase()];
      return values.filter((value) => !usual.includes(value)).map((value) => [name, value] as const);
    });
    const port = Number(config.get("port"));
    return { user, port: port === 22 ? undefined : port, options };
  }

  return async ({ config, log }, host) => {
    try {
      return await defaultsFor(config.env, host);
    } catch (error) {
      // An inventory may be meant for another host, and needs no working ssh on this one.
      if (!isConfigError(error)) throw error;
      log.debug(error.message);
      return { options: [] };
    }
  };
}
