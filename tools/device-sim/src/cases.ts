import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { DeviceOptions, Vendor } from "./device.ts";

/** One of NAPALM's recorded cases: the device that replays it, the call to make, and what that should return. */
export interface RecordedCase {
  /** Such as `eos-get_facts-normal`. */
  readonly id: string;
  readonly vendor: Vendor;
  readonly options: DeviceOptions;
  readonly method: string;
  readonly kwargs: Readonly<Record<string, string | boolean>>;
  /** The text `...` stands for any value. */
  readonly expected: unknown;
}

// The addresses only pick a recording. Nothing connects to them.
const HOST = { destination: "8.8.8.8" };
const ROUTE = { destination: "1.0.4.0/24", protocol: "bgp" };

/** The tests that do more than call the method that they are named after. */
const CALLS: Readonly<Record<string, Pick<RecordedCase, "method" | "kwargs">>> = {
  ping: { method: "ping", kwargs: HOST },
  traceroute: { method: "traceroute", kwargs: HOST },
  get_route_to: { method: "get_route_to", kwargs: ROUTE },
  get_route_to_longer: { method: "get_route_to", kwargs: { ...ROUTE, longer: true } },
  get_arp_table_with_vrf: { method: "get_arp_table", kwargs: { vrf: "TEST" } },
  get_config_filtered: { method: "get_config", kwargs: { retrieve: "candidate" } },
  get_config_sanitized: { method: "get_config", kwargs: { sanitized: true } },
};

/** These facts were never recorded: NAPALM's test double states them, so the device is given the same. */
const JUNOS_DOUBLE: DeviceOptions = {
  hostname: "vsrx",
  serial: "beb914a9cca3",
  model: "FIREFLY-PERIMETER",
  uptime: 4380,
  config: "delete system domain-name",
};

const Configs = z.object({ running: z.string(), startup: z.string() });

function load(vendor: Vendor, name: string, variant: string, replay: string): RecordedCase[] {
  const id = `${vendor}-${name}-${variant}`;
  const options = { ...(vendor === "junos" && JUNOS_DOUBLE), replay };
  const expected: unknown = JSON.parse(readFileSync(join(replay, "expected_result.json"), "utf8"));
  if (name !== "get_config_sanitized_filtered") {
    return [{ id, vendor, options, expected, ...(CALLS[name] ?? { method: name, kwargs: {} }) }];
  }
  // This result is put together from two calls, so it becomes two cases.
  return Object.entries(Configs.parse(expected)).map(([retrieve, text]) => ({
    id: `${id}-${retrieve}`,
    vendor,
    options,
    method: "get_config",
    kwargs: { retrieve, sanitized: true },
    expected: { running: "", startup: "", candidate: "", [retrieve]: text },
  }));
}

const foldersIn = (path: string): string[] =>
  readdirSync(path, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? [entry.name] : []));

/** Every case under `root`, which is laid out as `VENDOR/test_METHOD/CASE`. */
export function recordedCases(root: string): RecordedCase[] {
  return (["eos", "junos", "ios"] as const).flatMap((vendor) =>
    foldersIn(join(root, vendor)).flatMap((test) =>
      foldersIn(join(root, vendor, test)).flatMap((variant) =>
        load(vendor, test.replace(/^test_/, ""), variant, join(root, vendor, test, variant)),
      ),
    ),
  );
}
