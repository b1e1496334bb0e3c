import { isJsonObject, type JsonObject, overlay, pickMembers } from "@spindrift/core";

const RENAMED: Readonly<Record<string, string>> = {
  ssh_gateway_user: "ssh_gateway_username",
  ssh_gateway_key: "ssh_gateway_private_key",
};

/** Salt's drivers other than EC2 take a jump host only as the mapping `gateway`. This gives it the usual keys. */
export function withGatewayKeys(values: JsonObject): JsonObject {
  const { gateway } = values;
  if (!isJsonObject(gateway)) return values;
  const keys = Object.entries(gateway).flatMap(([key, value]) =>
    key.startsWith("ssh_gateway") && value !== null ? [[RENAMED[key] ?? key, value] as const] : [],
  );
  return overlay(
    Object.fromEntries(keys),
    pickMembers(values, (_, value) => value !== null),
  );
}
