// Declared values that would never reach the guest.
import type { Finding } from "@spindrift/core";
import type { GuestType } from "../../../api/wire.ts";
import { error } from "../../../create/findings.ts";
import { CONFIG_KEYS, CREATE_KEYS } from "../../../model/parameters.ts";
import { numbered } from "../../../model/properties.ts";
import { declaredConfig, type Spec } from "../spec.ts";

export function idleValues(spec: Spec, type: GuestType): Finding[] {
  const { clone, parameters, address } = spec;
  const kind = `on a ${type === "qemu" ? "virtual machine" : "container"}${clone ? " that is cloned" : ""}`;
  const applies = (key: string): boolean =>
    CONFIG_KEYS[type].has(key) || (!clone && CREATE_KEYS[type].has(key));
  const config = declaredConfig(spec, type);
  const gateways = [...numbered(config, "net"), ...numbered(config, "ipconfig")].flatMap((nic) => [
    nic.get("gw"),
    nic.get("gw6"),
  ]);
  const linked = clone?.full === false;
  const cases: readonly (readonly [key: string, isIdle: unknown, where: string])[] = [
    ...Object.keys(parameters).map((key) => [key, !applies(key), kind] as const),
    ...spec.overruled.map(([key, winner]) => [key, true, `beside \`${winner}\``] as const),
    ["pubkey", spec.pubkey && (clone || type === "qemu"), kind],
    ["cipassword", spec.cipassword && type === "lxc", kind],
    ["cdrom", spec.cdrom && type === "lxc", kind],
    ["cdrom", spec.cdrom && parameters.ide2, "beside `ide2`"],
    [
      "gw",
      address.gateway && !gateways.includes(address.gateway),
      "unless `ip_address` makes a container's `net0`",
    ],
    ["storage", linked && spec.storage, "on a linked clone"],
    ["clone_format", clone?.format && (linked || type === "lxc"), linked ? "on a linked clone" : kind],
  ];
  return cases
    .filter(([, isIdle]) => isIdle)
    .map(([key, , where]) =>
      error(key, `\`${key}\` has no effect ${where}`, "Remove it, or set it to null if it is inherited."),
    );
}
