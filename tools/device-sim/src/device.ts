import { createHash } from "node:crypto";
import { type Clock, createClock } from "./clock.ts";
import { type Counts, createTraffic, type Faults, type Traffic } from "./traffic.ts";

export type Vendor = "eos" | "junos" | "ios";

export interface DeviceOptions {
  readonly hostname?: string;
  readonly serial?: string;
  readonly model?: string;
  /** In seconds. */
  readonly uptime?: number;
  readonly username?: string;
  readonly password?: string;
  /** Merged into the factory config, in the vendor's syntax. */
  readonly config?: string;
  /** A folder of recorded replies, which then answer in place of the device's own state. */
  readonly replay?: string;
  /** For several devices to share. */
  readonly clock?: Clock;
  /** How many of the latest commands to keep. */
  readonly history?: number;
}

/** The `proxy` mapping of a device's pillar. */
export interface ProxyPillar {
  readonly proxytype: "napalm";
  readonly driver: Vendor;
  readonly host: string;
  readonly username: string;
  readonly passwd: string;
  readonly optional_args: Readonly<Record<string, string | number | boolean>>;
}

export interface ConsoleChange {
  /** False leaves the startup config as it is. Junos has none. */
  readonly save?: boolean;
  /** Makes it a timed commit of so many minutes, which is not saved. */
  readonly revertIn?: number;
}

/** What a test can see and do at the device's console. None of it is counted or recorded. */
export interface Console {
  runningConfig(): string;
  /** Changes the running config and saves it. Throws on a line that the device rejects. */
  configure(text: string, change?: ConsoleChange): void;
  /** Ends the timer of a timed commit and keeps its change. On junos that is a `commit check`. */
  confirm(): void;
  /** Whether anybody has an uncommitted candidate, or a lock, on the device. */
  hasCandidate(): boolean;
  /** Whether a timed commit is waiting to be confirmed. */
  awaitsConfirmation(): boolean;
}

export interface Device extends Console {
  readonly hostname: string;
  readonly serial: string;
  readonly port: number;
  readonly proxy: ProxyPillar;
  readonly counts: Readonly<Counts>;
  /** The latest commands, oldest first. Empty it to start afresh. */
  readonly commands: string[];
  readonly clock: Clock;
  readonly faults: Faults;
  close(): Promise<void>;
}

/** What the parts of one device share, whatever its vendor. */
export interface Chassis {
  readonly vendor: Vendor;
  readonly hostname: string;
  readonly serial: string;
  readonly model: string;
  readonly username: string;
  readonly password: string;
  readonly replay: string | undefined;
  readonly bootedAt: number;
  readonly clock: Clock;
  readonly traffic: Traffic;
}

/** The device turning a command down, in its own words. Any other error is a bug in the simulator. */
export class Rejection extends Error {
  /** The line or word at fault. */
  readonly culprit: string | undefined;

  constructor(message: string, culprit?: string) {
    super(message);
    this.culprit = culprit;
  }
}

export const md5 = (data: string | Buffer): string => createHash("md5").update(data).digest("hex");

const MODELS = { eos: "vEOS-lab", junos: "MX240", ios: "CSR1000V" };

export function createChassis(vendor: Vendor, options: DeviceOptions): Chassis {
  const { hostname = `${vendor}1`, username = "admin", password = "lab-password", replay } = options;
  const { serial = `SN${md5(hostname).slice(0, 10).toUpperCase()}`, clock = createClock() } = options;
  const { model = MODELS[vendor], uptime = 86_400 } = options;
  const traffic = createTraffic(options.history ?? 10_000);
  return {
    vendor,
    hostname,
    serial,
    username,
    password,
    replay,
    clock,
    traffic,
    bootedAt: clock.now() - uptime * 1000,
    model,
  };
}

export const uptimeSeconds = ({ clock, bootedAt }: Chassis): number =>
  Math.floor((clock.now() - bootedAt) / 1000);

/** Checks and counts a login. Removing the account from the config locks its owner out. */
export function logIn(chassis: Chassis, username: string, password: string, hasAccount: boolean): boolean {
  const accepted = hasAccount && username === chassis.username && password === chassis.password;
  chassis.traffic.counts[accepted ? "logins" : "refusedLogins"]++;
  return accepted;
}

export function describeDevice(
  { vendor, hostname, serial, username, password, clock, traffic }: Chassis,
  optionalArgs: ProxyPillar["optional_args"] & { port: number },
): Omit<Device, keyof Console> {
  const { counts, commands, faults, close } = traffic;
  const proxy: ProxyPillar = {
    proxytype: "napalm",
    driver: vendor,
    host: "127.0.0.1",
    username,
    passwd: password,
    optional_args: optionalArgs,
  };
  return { hostname, serial, port: optionalArgs.port, proxy, counts, commands, clock, faults, close };
}
