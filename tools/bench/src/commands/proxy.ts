import { parseArgs } from "node:util";
import { childrenOf, describeMachine, median, residentMb } from "../measure.ts";
import { type Ended, openSite } from "../site.ts";

const GOALS = { residentMb: 500, ratio: 3 };
const PAIRS = 41;

function succeeded(ended: Ended): Ended {
  if (ended.code !== 0)
    throw new Error(`A command exited with ${ended.code}: ${ended.stderr.slice(0, 2000)}`);
  return ended;
}

const { values } = parseArgs({ options: { devices: { type: "string", default: "1000" } } });
const site = await openSite(Number(values.devices));
try {
  const everyDevice = async (): Promise<number> =>
    succeeded(await site.spindrift("call", "*", "net.facts", "--out", "json")).ms;
  const [coldMs, warmMs] = [await everyDevice(), await everyDevice()];
  const total = residentMb(site.proxyPid);

  // In turns, so that whatever else the machine is doing weighs on both alike.
  const bare: number[] = [];
  const calls: number[] = [];
  for (let pair = 0; pair < PAIRS; pair++) {
    bare.push(succeeded(await site.node("-e", "0")).ms);
    calls.push(
      succeeded(await site.spindrift("call", site.ids[pair % site.ids.length] ?? "", "net.facts")).ms,
    );
  }
  const ratio = median(calls) / median(bare);
  const report = {
    machine: describeMachine(),
    connected: site.fleet.devices.filter(({ counts }) => counts.logins > 0).length,
    workers: childrenOf(site.proxyPid).length,
    residentMb: Math.round(total),
    everyDeviceMs: { cold: Math.round(coldMs), warm: Math.round(warmMs) },
    bareNodeMs: Math.round(median(bare)),
    warmCallMs: Math.round(median(calls)),
    ratio: Number(ratio.toFixed(2)),
  };
  console.log(JSON.stringify(report, null, 2));
  process.exitCode = total < GOALS.residentMb && ratio <= GOALS.ratio ? 0 : 1;
} finally {
  await site.close();
}
