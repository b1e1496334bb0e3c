import { randomUUID } from "node:crypto";
import type { MachineSpecRequest } from "@spindrift/core";
import type { Client } from "../../../api/client.ts";
import { nameOf, same } from "../../../api/ids.ts";
import { finalState, write } from "../../../api/tasks.ts";
import type { Vm } from "../../../api/wire.ts";
import type { Spec } from "../spec.ts";
import { isCommand, isWindows } from "./guest.ts";

export const LINUX_SCRIPT = {
  publisher: "Microsoft.Azure.Extensions",
  type: "CustomScript",
  typeHandlerVersion: "2.0",
};
const WINDOWS_SCRIPT = {
  publisher: "Microsoft.Compute",
  type: "CustomScriptExtension",
  typeHandlerVersion: "1.8",
};

interface Script {
  readonly commandToExecute?: string;
  /** In base64. */
  readonly script?: string;
  readonly fileUris?: string[] | undefined;
}

/** What the Custom Script extension is to do for `userdata`, and for a `userdata_file` on the web. */
export function scriptOf(spec: Spec): Script | undefined {
  const { userdata, userdata_file: given = "" } = spec;
  const address = /^https?:\/\//i.test(given) ? given : undefined;
  if (userdata?.length) {
    const fileUris = address === undefined ? undefined : [address];
    // Other bytes, such as those of a gzipped script, travel as a file.
    return isCommand(userdata)
      ? { commandToExecute: userdata.toString(), fileUris }
      : { script: userdata.toString("base64"), fileUris };
  }
  if (address === undefined) return undefined;
  const file = `./${nameOf(new URL(address).pathname)}`;
  const quoted = /^[\w./-]+$/.test(file)
    ? file
    : isWindows(spec)
      ? `"${file}"`
      : `'${file.replaceAll("'", "'\\''")}'`;
  const runner =
    isWindows(spec) && file.endsWith(".ps1") ? "powershell -ExecutionPolicy Unrestricted -File " : "";
  return { commandToExecute: runner + quoted, fileUris: [address] };
}

export const scriptPath = (vm: Vm): string => `${vm.id}/extensions/${vm.name}_custom_userdata_script`;

/** Whether there is a script that has not yet run to success. One that is running is awaited. */
export async function scriptIsDue(
  client: Client,
  vm: Vm,
  request: MachineSpecRequest<Spec>,
): Promise<boolean> {
  return (
    scriptOf(request.spec) !== undefined &&
    !same(await finalState(client, scriptPath(vm), request), "Succeeded")
  );
}

export async function runScript(client: Client, vm: Vm, request: MachineSpecRequest<Spec>): Promise<void> {
  const properties = {
    ...(isWindows(request.spec) ? WINDOWS_SCRIPT : LINUX_SCRIPT),
    autoUpgradeMinorVersion: true,
    // Azure would otherwise skip a script that failed and has not changed.
    forceUpdateTag: randomUUID(),
    // Anyone who can read the VM can read plain `settings`.
    protectedSettings: scriptOf(request.spec),
  };
  request.progress("running the userdata script");
  const put = { method: "PUT", path: scriptPath(vm), json: { location: vm.location, properties } } as const;
  await write(client, `the userdata script of ${vm.name}`, put, request);
}
