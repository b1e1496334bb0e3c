// What can be known of a login before there is a machine.
import type { DeployContext } from "@spindrift/engine";
import { type DeploySettings, settingError } from "../settings.ts";
import { canLogIn, checkKey, readCredentials } from "./credentials.ts";
import { readGateway } from "./gateway.ts";
import { inspectKey } from "./key-file.ts";
import { checkVersion } from "./program.ts";
import { shared } from "./shared.ts";
import { readUserConfig } from "./user-config.ts";

export type LoginCheck = (context: DeployContext, settings: DeploySettings) => Promise<void>;

export function createLoginCheck(): LoginCheck {
  const [version, userConfig, keyKind] = [shared(checkVersion), shared(readUserConfig), shared(inspectKey)];
  return async (context, settings) => {
    const { env } = context.config;
    const credentials = readCredentials(context, settings);
    const gateway = readGateway(context, settings, credentials);
    await version(env, undefined);
    const config = await userConfig(env, { host: settings.ssh_host || "127.0.0.1" });
    await checkKey(env, credentials, config, keyKind);
    if (!canLogIn(env, credentials, config)) {
      if (settings.ssh_agent)
        throw settingError("ssh_agent", '"ssh_agent" is on, but SSH_AUTH_SOCK is not set');
      const hint =
        'Set key_filename or password, add a key to ssh-agent or ~/.ssh/config, or set "deploy: False".';
      throw settingError("key_filename", "There is no key or password to log in with", hint);
    }
    if (!gateway) return;
    const { host, flags } = gateway;
    const gatewayConfig = await userConfig(env, { host, flags });
    if (gateway.credentials.key !== credentials.key)
      await checkKey(env, gateway.credentials, gatewayConfig, keyKind);
    if (!flags?.includes("-i") && !canLogIn(env, gateway.credentials, gatewayConfig)) {
      const hint = "Set ssh_gateway_private_key or ssh_gateway_password, or add a key to ssh-agent.";
      throw settingError("ssh_gateway", "There is no key or password for the gateway", hint);
    }
  };
}
