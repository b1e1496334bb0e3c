import { createEngine } from "@spindrift/engine";
import proxmox from "@spindrift/proxmox";

const engine = await createEngine({ directory: process.argv[2], drivers: { proxmox } });
try {
  const { machines, gaps } = await engine.query();
  for (const { name, provider, state } of machines) console.log(`${name} on ${provider} is ${state}`);

  // With a gap, a machine that is not listed may still exist.
  for (const { provider, reason } of gaps) console.error(`${provider}: ${reason}`);
  if (gaps.length > 0) process.exitCode = 1;
} finally {
  await engine.close();
}
