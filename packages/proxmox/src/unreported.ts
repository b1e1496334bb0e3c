import type { JsonObject } from "@spindrift/core";
import type { Spec } from "./kinds/machine/spec.ts";
import { parseProperties } from "./model/properties.ts";
import { isDiskSlot } from "./model/volumes.ts";

/** What blocks and disk slots declare that Proxmox never reports. */
export function unreported(spec: Spec): JsonObject {
  const { clone, technology, password, parameters, unknown } = spec;
  const imports = Object.entries(parameters).flatMap(([slot, value]) => {
    const source = isDiskSlot(slot) && parseProperties(slot, value).get("import-from");
    return source ? [[`${slot}.import-from`, source]] : [];
  });
  return {
    ...spec.fixedInBlock,
    ...(clone?.snapname !== undefined && { "clone.snapname": clone.snapname }),
    ...(!clone && technology === "lxc" && password !== undefined && { password }),
    ...Object.fromEntries(imports),
    ...Object.fromEntries(Object.entries(unknown).map(([key, value]) => [`create.${key}`, value])),
  };
}
