import { nameOf } from "../../../api/ids.ts";
import type { Vm } from "../../../api/wire.ts";
import type { Spec } from "../spec.ts";
import { isCommand, isWindows } from "./guest.ts";

export const LINUX_SCRIPT = {
  publisher: "Microsoft.Azure.Extensions",
  type: "CustomScript",
  typeHandlerVersion: "2.0",
};
export const WINDOWS_SCRIPT = {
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
