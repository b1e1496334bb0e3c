import { parseArgs } from "node:util";
import { describeMachine } from "../measure.ts";
import { soak } from "../soak.ts";

/** From the second quarter to the last. The first is the warm-up. */
const ALLOWED_GROWTH = 1.1;

const { values } = parseArgs({
  options: {
    devices: { type: "string", default: "200" },
    calls: { type: "string", default: "100000" },
    minutes: { type: "string", default: "30" },
  },
});
const calls = Number(values.calls);
const { violations, ...report } = await soak({
  devices: Number(values.devices),
  calls,
  timeoutMs: Number(values.minutes) * 60_000,
  onProgress: (done, mb) => console.error(`${done} calls, ${Math.round(mb)} MB`),
});
const [, early = 0, , late = 0] = report.residentMbByQuarter;
const faults = [
  ...violations.slice(0, 20),
  ...(report.calls < calls ? ["Time ran out before all the calls were made."] : []),
  ...(late <= early * ALLOWED_GROWTH ? [] : [`Memory grew from ${early} to ${late} MB.`]),
];
console.log(
  JSON.stringify({ machine: describeMachine(), ...report, violations: violations.length }, null, 2),
);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
