import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs, styleText } from "node:util";
import { startAzureSim } from "@spindrift/azure-sim";
import { startProxmoxSim } from "@spindrift/proxmox-sim";

const ROOT = join(import.meta.dirname, "../../..");
const CLI = join(ROOT, "apps/cli/bin/spindrift.js");
/** Slow enough to watch. */
const SPEED = 20;

const say = (text: string): void => console.log(`\n${styleText("bold", text)}`);

/** A copy of an example, with a file that points its providers at the simulators. */
async function stage(scratch: string, example: string, providers: object): Promise<string> {
  const directory = join(scratch, example);
  await cp(join(ROOT, "examples", example), directory, { recursive: true });
  // Later files in a .d folder are merged over earlier ones.
  await writeFile(join(directory, "cloud.providers.d/simulated.conf"), JSON.stringify(providers, null, 2));
  return directory;
}

async function spindrift(directory: string, ...args: readonly string[]): Promise<void> {
  console.log(`\n${styleText("cyan", `$ spindrift ${args.join(" ")}`)}`);
  const child = spawn(process.execPath, [CLI, ...args, "-c", directory], {
    cwd: directory,
    stdio: "inherit",
    timeout: 300_000,
    env: { ...process.env, no_proxy: "127.0.0.1" },
  });
  const [code, signal] = await once(child, "exit");
  if (code !== 0) throw new Error(`spindrift ${args[0]} ended with ${code ?? signal}`);
}

const { values: flags } = parseArgs({ options: { keep: { type: "boolean" } } });
const scratch = await mkdtemp(join(tmpdir(), "spindrift-demo-"));
const [proxmox, azure] = await Promise.all([startProxmoxSim({ speed: SPEED }), startAzureSim()]);
try {
  const { url, user, token, fingerprint } = proxmox;
  const lab = { url, user, token, fingerprint };
  const single = await stage(scratch, "proxmox", { lab });
  say(`This Proxmox cluster is simulated, at ${url}. The driver and the command line are the real ones.`);
  await spindrift(single, "plan", "map");
  await spindrift(single, "apply", "map", "-y");
  await spindrift(single, "ls");
  proxmox.clearRequests();
  await spindrift(single, "apply", "map", "-y");
  if (proxmox.writes().length > 0) throw new Error("The second apply wrote to the cluster");
  say(`The second apply sent ${proxmox.requests.length} requests, and none was a write.`);

  const hybrid = await stage(scratch, "hybrid", { lab, edge: azure.provider });
  say("One map can span providers. This Azure subscription is simulated too.");
  process.env.VM_PASSWORD = azure.profile.ssh_password;
  await spindrift(hybrid, "apply", "map", "-y");
  await spindrift(hybrid, "ls");

  if (flags.keep) {
    say("The simulators stay up until you press Ctrl-C. In another terminal, try:");
    console.log(`\n  node ${CLI} ls -c ${single}\n  node ${CLI} plan ${join(single, "map")} -c ${single}`);
    await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  }
} finally {
  await Promise.all([proxmox.close(), azure.close(), rm(scratch, { recursive: true, force: true })]);
}
