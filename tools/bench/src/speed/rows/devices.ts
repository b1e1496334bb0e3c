import { join } from "node:path";
import { type EosDevice, startEosFleet } from "@spindrift/device-sim";
import { startDaemon } from "@spindrift/lab/daemon";
import { writeFiles } from "@spindrift/lab/scratch";
import * as z from "zod";
import { compare, measure, type Side } from "../measure.ts";
import { benchPython, environment, spindrift } from "../programs.ts";
import { LATENCY_MS, type Row, timesAsFast } from "../row.ts";

/** As docs/napalm.md gives them. */
const DEVICES_OF_A_SOLE_WORKER = 64;
const THREADS_PER_WORKER = 24;

const facts = z.object({ hostname: z.string(), serial_number: z.string(), vendor: z.string() });
const fromNornir = z.record(z.string(), facts);
const fromSpindrift = z.record(
  z.string(),
  z.object({ out: facts }).transform(({ out }) => out),
);

function nornirHost({ proxy }: EosDevice): object {
  const { host: hostname, username, passwd: password, driver: platform, optional_args } = proxy;
  return {
    hostname,
    username,
    password,
    platform,
    connection_options: { napalm: { extras: { optional_args } } },
  };
}

export const devices: Row = async (bench) => {
  const { devices: fleet, close } = await startEosFleet(bench.scaled(1000));
  bench.defer(close);
  for (const { faults } of fleet) faults.latency(LATENCY_MS);
  const byName = (value: (device: EosDevice) => unknown): Record<string, unknown> =>
    Object.fromEntries(fleet.map((device) => [device.hostname, value(device)]));
  writeFiles(bench.folder, {
    cloud: JSON.stringify({ napalm_python: benchPython() }),
    master: JSON.stringify({ pillar_roots: { base: ["pillar"] } }),
    "pillar/top.sls": JSON.stringify({ base: byName(({ hostname }) => [hostname]) }),
    ...Object.fromEntries(
      fleet.map(({ hostname, proxy }) => [`pillar/${hostname}.sls`, JSON.stringify({ proxy })]),
    ),
    "hosts.yaml": JSON.stringify(byName(nornirHost)),
  });

  const expected = byName(({ hostname, serial }) => ({ hostname, serial_number: serial, vendor: "Arista" }));
  const call = (name: string): Side => ({
    name,
    expected,
    command: () => spindrift(bench, "call", "*", "net.facts"),
    answer: (stdout) => fromSpindrift.parse(JSON.parse(stdout)),
  });
  const threads = (fleet.length > DEVICES_OF_A_SOLE_WORKER ? 2 : 1) * THREADS_PER_WORKER;
  const script = join(import.meta.dirname, "../../../python/nornir_facts.py");
  const [cold, nornir] = await compare(bench, [
    call("spindrift, cold"),
    {
      name: `Nornir, ${threads} threads`,
      expected,
      command: () => ({
        argv: [benchPython(), script, "hosts.yaml", String(threads)],
        env: environment(bench),
      }),
      answer: (stdout) => fromNornir.parse(JSON.parse(stdout)),
    },
  ]);

  const { argv, env } = spindrift(bench, "proxy");
  const proxy = startDaemon(process.execPath, argv.slice(1), env);
  bench.defer(proxy.stop);
  await proxy.until(() => proxy.output().includes("Listening on"));
  await measure(bench.folder, call("spindrift, warming the proxy"));
  const [warm] = await compare(bench, [call("spindrift, warm proxy")]);
  return {
    work: `net.facts on ${fleet.length} eos devices`,
    figures: [cold, warm, nornir],
    goals: [timesAsFast(cold, nornir, 1), timesAsFast(warm, nornir, 3)],
  };
};
