import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { type ConnectContext, systemClock } from "@spindrift/core";
import { bootSectorDisk } from "@spindrift/lab/libvirt/boot-sector";
import { type Libvirt, type LibvirtOptions, startLibvirt } from "@spindrift/lab/libvirt/daemon";
import { type Recorder, startRecorder } from "@spindrift/lab/libvirt/recorder";
import { type Client, connect } from "../src/api/client.ts";
import { type ProcedureName, procedures } from "../src/api/rpc/procedures.ts";
import { spec } from "../src/kinds/machine/spec.ts";

/** The part of every request that tests seldom care about. */
export const operation = { signal: new AbortController().signal, progress: () => undefined };

export function testContext(overrides: Partial<ConnectContext> = {}): ConnectContext {
  const ignore = () => undefined;
  return {
    target: "lab",
    log: { debug: ignore, info: ignore, warn: ignore },
    clock: systemClock,
    signal: new AbortController().signal,
    env: process.env,
    concurrency: 8,
    timeoutMs: 60_000,
    resolvePath: (path) => resolve(path.replace(/^~/, homedir())),
    conceal: ignore,
    ...overrides,
  };
}

export function connectTo(url: string, overrides: Partial<ConnectContext> = {}): Client {
  return connect({ url }, testContext(overrides));
}

export interface Lab {
  readonly daemon: Libvirt;
  readonly recorder: Recorder;
  /** Connected through the recorder. */
  readonly client: Client;
  /** The procedures called since `recorder.clear()`, by name. */
  called(): ProcedureName[];
  /** Those of them that write. */
  writes(): ProcedureName[];
  stop(): Promise<void>;
}

export function procedureName(call: { program: number; procedure: number }): ProcedureName {
  const found = Object.entries(procedures).find(
    ([, { program, number }]) => program === call.program && number === call.procedure,
  );
  if (!found) throw new Error(`procedure ${call.procedure} is not in the table`);
  return found[0] as ProcedureName;
}

/** An empty daemon, a recorder in front of it and a client. */
export async function startLab(options?: LibvirtOptions): Promise<Lab> {
  const daemon = await startLibvirt(options);
  const recorder = await startRecorder(daemon);
  const client = connectTo(recorder.uri);
  const called = () => recorder.calls.map(procedureName);
  return {
    daemon,
    recorder,
    client,
    called,
    writes: () => called().filter((name) => procedures[name].writes),
    async stop() {
      client.close();
      await recorder.stop();
      await daemon.stop();
    },
  };
}

/** A domain with nothing to boot, which starts at once and sits in its firmware. */
export function bareDomain(name: string, devices = "", rest = ""): string {
  return `<domain type="qemu"><name>${name}</name><memory unit="MiB">32</memory><vcpu>1</vcpu>
    <os><type arch="x86_64" machine="pc">hvm</type></os>${rest}<devices>${devices}</devices></domain>`;
}

/**
 * Adds the network `lab`, the pool `disks` and a stopped domain `base` whose clones are up within a second
 * and obey the power button. They have no address. The pool also holds `boot.raw`, the same disk as an image.
 */
export async function addQuickBase(
  daemon: Libvirt,
): Promise<{ pool: string; profile: { base_domain: string; clone_strategy: string } }> {
  const [pool] = await Promise.all([daemon.addPool("disks"), daemon.addNetwork()]);
  writeFileSync(`${pool}/boot.raw`, bootSectorDisk());
  execFileSync("qemu-img", ["convert", "-O", "qcow2", `${pool}/boot.raw`, `${pool}/base.qcow2`]);
  await daemon.virsh("pool-refresh", "disks");
  await daemon.define(
    bareDomain("base", fileDisk(`${pool}/base.qcow2`, "vda", "qcow2"), "<features><acpi/></features>"),
  );
  return { pool, profile: { base_domain: "base", clone_strategy: "quick" } };
}

export function fileDisk(path: string, dev: string, format: string): string {
  return `<disk type="file"><driver type="${format}"/><source file="${path}"/><target dev="${dev}"/></disk>`;
}

export function createRequest(name: string, keys: Record<string, unknown>) {
  return {
    ...operation,
    name,
    spec: spec.parse(keys),
    mark: `v=1 name=${name} state=pending`,
    token: randomBytes(16).toString("hex"),
  };
}
