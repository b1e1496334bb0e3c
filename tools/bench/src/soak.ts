import * as z from "zod";
import { childrenOf, median, residentMb } from "./measure.ts";
import { openSite, type Site } from "./site.ts";

export interface SoakOptions {
  readonly devices: number;
  /** One call is one function on one device. */
  readonly calls: number;
  /** No round starts after this long. */
  readonly timeoutMs: number;
  onProgress?(calls: number, residentMb: number): void;
}

export interface SoakReport {
  readonly calls: number;
  readonly seconds: number;
  /** Calls that a killed worker or a cut connection took with it. */
  readonly casualties: number;
  /** How often each fault was made. */
  readonly faults: Readonly<Record<string, number>>;
  /** Everything that must never happen: a missing function, another device's answer, an unexplained failure. */
  readonly violations: readonly string[];
  /** The median of the proxy with its workers, in each quarter of the run. */
  readonly residentMbByQuarter: readonly number[];
}

/** Reached by a virtual name and through `__salt__`, like the function that Salt's users saw vanish. */
const transit = (edition: number): string => `
__virtualname__ = "transit"

def __virtual__():
    return __virtualname__ if "proxy" in __opts__ else (False, "not a proxy")

def names():
    facts = __salt__["net.facts"]()
    if not facts["result"]:
        return facts
    return [__opts__["id"], __grains__["hostname"], facts["out"]["hostname"]]  # edition ${edition}
`;
const TRANSIT = "salt/_modules/napalm_transit.py";
const LABEL = `export default ({ object }) => ({
  name: { doc: "", args: object({}), readOnly: true, async run(_, { call }) {
    const facts = await call("net.facts");
    return facts.result ? [facts.out.hostname] : facts;
  } },
});`;

const FUNCTIONS = ["net.facts", "transit.names", "label.name"];
const CALLERS = 2;
const ROUNDS_PER_FAULT = 8;

/** The names in a good answer, all of which must be the device's own. */
const names = z.union([
  z.array(z.string()).min(1),
  z
    .object({ result: z.literal(true), out: z.object({ hostname: z.string() }) })
    .transform(({ out }) => [out.hostname]),
]);
const MISSING = /not available|no function|does not support|failed to load/i;
const CASUALTY = /worker|connection|socket/i;

type Fault = (site: Site, turn: number) => Promise<string | undefined>;

async function expectSync(site: Site, code: number, pattern: RegExp): Promise<string | undefined> {
  const ended = await site.spindrift("call", site.ids[0] ?? "", "saltutil.sync_all");
  const said = ended.stdout + ended.stderr;
  return ended.code === code && pattern.test(said) ? undefined : `sync_all gave ${ended.code}: ${said}`;
}

/** Each returns a violation, or nothing. */
const FAULTS: Readonly<Record<string, Fault>> = {
  "module edited and synced": (site, turn) => {
    site.write(TRANSIT, transit(turn + 1));
    return expectSync(site, 0, /modules\.napalm_transit/);
  },
  "worker killed": async ({ proxyPid }, turn) => {
    const workers = childrenOf(proxyPid);
    const victim = workers[turn % workers.length];
    try {
      if (victim) process.kill(victim, "SIGKILL");
    } catch (error) {
      if (childrenOf(proxyPid).includes(victim ?? 0)) throw error;
    }
    return victim ? undefined : "the proxy has no worker";
  },
  "module broken and synced": async (site, turn) => {
    site.write(TRANSIT, "def names(:\n");
    const violation = await expectSync(site, 1, /Nothing was reloaded.*napalm_transit\.py/);
    site.write(TRANSIT, transit(turn + 1));
    return violation;
  },
  "connections dropped": async ({ fleet }, turn) => {
    for (const [index, { faults }] of fleet.devices.entries()) {
      faults.dropConnections();
      if ((index + turn) % 4 === 0) faults.dropOn(/show version/);
    }
    return undefined;
  },
  "broken module added, and SIGHUP": async (site, turn) => {
    site.write("salt/_modules/stray.py", `import absent_${turn}\n`);
    process.kill(site.proxyPid, "SIGHUP");
    // It waits its turn behind the signal's reload, so the next fault finds both done.
    return expectSync(site, 0, new RegExp(`stray.*absent_${turn}`, "s"));
  },
};

/** Calls every device over and over through a real proxy, and makes a fault while each round is in flight. */
export async function soak({
  devices,
  calls: wanted,
  timeoutMs,
  onProgress,
}: SoakOptions): Promise<SoakReport> {
  const site = await openSite(devices, { [TRANSIT]: transit(0), "salt/_modules/label.mjs": LABEL });
  const began = performance.now();
  const violations: string[] = [];
  const faults: Record<string, number> = {};
  const samples: number[] = [];
  let calls = 0;
  let casualties = 0;

  async function callAll(name: string, calm: boolean): Promise<void> {
    const { stdout, stderr } = await site.spindrift("call", "*", name, "--out", "json");
    const answers = z.record(z.string(), z.unknown()).parse(JSON.parse(stdout || "{}"));
    for (const id of site.ids) {
      calls++;
      const said = JSON.stringify(answers[id] ?? stderr);
      const given = names.safeParse(answers[id]).data;
      if (given?.every((each) => each === id)) continue;
      if (!given && !calm && id in answers && CASUALTY.test(said) && !MISSING.test(said)) casualties++;
      else violations.push(`${name} on ${id}: ${said.slice(0, 400)}`);
    }
  }

  try {
    for (const name of FUNCTIONS) await callAll(name, true);
    const kinds = Object.entries(FAULTS);
    const goesOn = (): boolean => calls < wanted && performance.now() - began < timeoutMs;
    let round = 0;
    for (let turn = 0; goesOn(); turn++) {
      const [kind, fault] = kinds[turn % kinds.length] ?? [];
      if (!kind || !fault) break;
      // The fault comes once a first call has ended, so that others are under way.
      let striking: Promise<string | undefined> | undefined;
      const end = round + ROUNDS_PER_FAULT;
      const caller = async (): Promise<void> => {
        while (round < end) {
          await callAll(FUNCTIONS[round++ % FUNCTIONS.length] ?? "", false);
          striking ??= fault(site, turn);
        }
      };
      await Promise.all(Array.from({ length: CALLERS }, caller));
      const violation = await striking;
      if (violation) violations.push(violation);
      faults[kind] = (faults[kind] ?? 0) + 1;
      samples.push(residentMb(site.proxyPid));
      onProgress?.(calls, samples.at(-1) ?? 0);
    }
    // One round springs any fault that is still set. After it nothing may fail.
    await callAll("net.facts", false);
    for (const name of FUNCTIONS) await callAll(name, true);
  } finally {
    await site.close();
  }

  const quarter = (index: number): number[] =>
    samples.slice(Math.floor((index * samples.length) / 4), Math.ceil(((index + 1) * samples.length) / 4));
  const residentMbByQuarter = [0, 1, 2, 3].map((index) => Math.round(median(quarter(index))));
  const seconds = Math.round((performance.now() - began) / 1000);
  return { calls, seconds, casualties, faults, violations, residentMbByQuarter };
}
