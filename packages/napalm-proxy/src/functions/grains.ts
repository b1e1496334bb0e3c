import { isJsonObject, isSecretKey, type JsonObject, type Operation } from "@spindrift/core";
import { type Client, invoke } from "../api/client.ts";
import type { Settings } from "../settings.ts";

export async function ping(client: Client, operation: Operation): Promise<void> {
  await invoke(client, operation, "probe");
}

export function grainsOfSettings({ driver, host, username, optionalArgs }: Settings): JsonObject {
  const shown = Object.entries(optionalArgs).filter(([key]) => !isSecretKey(key));
  return { os: driver, host, username, optional_args: Object.fromEntries(shown) };
}

/** Fails when the device does, where Salt gives nulls, so that a cache keeps the last good ones. */
export async function grains(client: Client, operation: Operation): Promise<JsonObject> {
  const reply = await invoke(client, operation, "get_facts");
  const facts = isJsonObject(reply) ? reply : {};
  client.device.grains = {
    ...grainsOfSettings(client.device.settings),
    vendor: facts.vendor ?? null,
    model: facts.model ?? null,
    serial: facts.serial_number ?? null,
    version: facts.os_version ?? null,
    uptime: facts.uptime ?? null,
    hostname: facts.hostname ?? null,
    interfaces: facts.interface_list ?? null,
  };
  return client.device.grains;
}
