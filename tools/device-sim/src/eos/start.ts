import { createServer } from "node:http";
import { createSecureContext, type SecureContext, TLSSocket } from "node:tls";
import { type Clock, createClock, type Undo } from "../clock.ts";
import { createChassis, type Device, type DeviceOptions, describeDevice } from "../device.ts";
import { merged, render } from "../lines.ts";
import { serveEapi } from "./eapi.ts";
import { GRAMMAR, INDENT } from "./grammar.ts";
import { createEos, openSession, startTimer, stopTimer } from "./state.ts";

export interface EosOptions extends DeviceOptions {
  readonly transport?: "http" | "https";
}

export interface EosDevice extends Device {
  startupConfig(): string;
  /** Leaves another operator's session pending. Undoing it aborts the session. */
  stageOthersCandidate(text: string): Undo;
}

export interface EosFleet {
  readonly devices: readonly EosDevice[];
  readonly clock: Clock;
  close(): Promise<void>;
}

const OTHERS_SESSION = "colleague";

async function secureContextFor(transport: "http" | "https"): Promise<SecureContext | undefined> {
  if (transport === "http") return undefined;
  const { createAuthority } = await import("@spindrift/lab/certificates");
  const { cert, key } = await (await createAuthority()).issue();
  return createSecureContext({ cert, key });
}

async function start(options: DeviceOptions, secureContext: SecureContext | undefined): Promise<EosDevice> {
  const chassis = createChassis("eos", options);
  const eos = createEos(chassis, options.config ?? "");
  const http = createServer((request, response) => serveEapi(eos, request, response));
  const port = await chassis.traffic.listen((socket) => {
    http.emit(
      "connection",
      secureContext ? new TLSSocket(socket, { isServer: true, secureContext }) : socket,
    );
  });
  return {
    ...describeDevice(chassis, { port, transport: secureContext ? "https" : "http" }),
    runningConfig: () => render(eos.running, INDENT),
    startupConfig: () => render(eos.startup, INDENT),
    hasCandidate: () => eos.sessions.size > 0,
    awaitsConfirmation: () => eos.timer !== undefined,
    configure(text, { save = true, revertIn } = {}) {
      const before = eos.running;
      eos.running = merged(before, GRAMMAR, text.split("\n"));
      if (revertIn) startTimer(eos, "console", before, revertIn * 60_000);
      else if (save) eos.startup = eos.running;
    },
    confirm: () => stopTimer(eos),
    stageOthersCandidate(text) {
      openSession(eos, OTHERS_SESSION).lines.push(...text.split("\n"));
      return () => void eos.sessions.delete(OTHERS_SESSION);
    },
  };
}

/** An Arista switch that speaks eAPI, over HTTPS unless told otherwise. */
export async function startEos(options: EosOptions = {}): Promise<EosDevice> {
  return start(options, await secureContextFor(options.transport ?? "https"));
}

/** Switches named `eos0001` and up, each on a port of its own, over HTTP unless told otherwise. */
export async function startEosFleet(
  count: number,
  options: Omit<EosOptions, "hostname" | "serial"> = {},
): Promise<EosFleet> {
  const { clock = createClock(), history = 20, transport = "http" } = options;
  const secureContext = await secureContextFor(transport);
  const devices: EosDevice[] = [];
  const close = async (): Promise<void> => void (await Promise.all(devices.map((device) => device.close())));
  try {
    for (let number = 1; number <= count; number++) {
      const hostname = `eos${String(number).padStart(4, "0")}`;
      devices.push(await start({ ...options, hostname, clock, history }, secureContext));
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { devices, clock, close };
}
