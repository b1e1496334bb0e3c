// Proxmox pins a Windows guest to one version of its virtual board, since Windows takes a new board for new devices.
import type { Config } from "../api/wire.ts";
import { formatProperties, parseProperties } from "./properties.ts";

const FAMILIES: Readonly<Record<string, string>> = { pc: "pc-i440fx", q35: "pc-q35", virt: "virt" };
const PINNED = /^(pc|pc-i440fx|pc-q35|virt)-(\d.*)$/;

export function isWindows({ ostype = "" }: Config): boolean {
  return /^(wxp|w2k[38]?|wvista|win\d+)$/.test(ostype);
}

/** Proxmox pins the machine version when a guest becomes a Windows one, but not if the same write has `machine`. */
export function machineTypeFirst(values: Config): Config {
  return values.machine && isWindows(values) ? { machine: values.machine } : {};
}

/** The declared `machine`, with the version that the guest is pinned to unless it names one itself. */
export function withPin(declared: string, current: string | undefined): string {
  const pinned = parseProperties("machine", current).get("type") ?? "";
  const [, board, version] = PINNED.exec(pinned) ?? [];
  const wanted = parseProperties("machine", declared);
  const type = wanted.get("type");
  const family = type && FAMILIES[type];
  if (!version || (type && !family)) return declared;
  wanted.delete("type");
  const kept = !family || family === board || type === board ? pinned : `${family}-${version}`;
  return formatProperties("machine", new Map([["type", kept], ...wanted]));
}
