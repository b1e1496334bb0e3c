import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { writeFiles } from "@spindrift/lab/scratch";
import { startProxmoxSim } from "@spindrift/proxmox-sim";
import { type Command, compare } from "../measure.ts";
import { benchPython, prepareCloud, queried, saltCloud, spindrift } from "../programs.ts";
import { type Bench, LATENCY_MS, numbered, type Row, timesAsFast } from "../row.ts";

/** Salt's driver loads only beside IPy, a single file that the tests' Salt lacks. */
function withIpy({ folder }: Bench, { argv, env }: Command): Command {
  const source = execFileSync(benchPython(), ["-c", "import IPy; print(IPy.__file__)"], { encoding: "utf8" });
  writeFiles(folder, { "python/IPy.py": "" });
  copyFileSync(source.trim(), join(folder, "python/IPy.py"));
  return { argv, env: { ...env, PYTHONPATH: [env.PYTHONPATH, join(folder, "python")].join(delimiter) } };
}

export const proxmox: Row = async (bench) => {
  const sim = await startProxmoxSim({ speed: 1, schemaPath: false, latencyMs: LATENCY_MS });
  bench.defer(sim.close);
  const guests = numbered("web", bench.scaled(500)).map((name, index) => {
    const status = index % 5 === 0 ? "stopped" : "running";
    const { vmid } = sim.addGuest({ name, status, node: `pve${(index % 3) + 1}`, config: { memory: 256 } });
    return [`lab/${name}`, [String(vmid), status]];
  });
  const { port, user, password } = sim;
  const lab = { driver: "proxmox", url: "127.0.0.1", port, user, password, ca_file: "ca.pem" };
  await prepareCloud(bench);
  writeFiles(bench.folder, { "ca.pem": sim.ca, "cloud.providers": JSON.stringify({ lab }) });

  const both = {
    requests: () => sim.requests.length,
    // Salt lists the cluster's templates too.
    answer: (stdout: string) =>
      Object.fromEntries(
        Object.entries(queried(stdout, ["id", "state"])).filter(([name]) => name.startsWith("lab/web")),
      ),
    expected: Object.fromEntries(guests),
  };
  const peer = withIpy(bench, saltCloud(bench, "-Q"));
  const [ours, salt] = await compare(bench, [
    { ...both, name: "spindrift", command: () => spindrift(bench, "cloud", "-Q") },
    { ...both, name: "salt-cloud", command: () => peer },
  ]);
  const work = `-Q, ${guests.length} Proxmox guests`;
  return { work, figures: [ours, salt], goals: [timesAsFast(ours, salt, 10)] };
};
