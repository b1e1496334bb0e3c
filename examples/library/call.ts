import { createEngine } from "@spindrift/engine";
import proxmox from "@spindrift/proxmox";

const engine = await createEngine({ directory: process.argv[2], drivers: { proxmox } });
try {
  const { results } = await engine.call({ target: "*" }, "test.ping");
  for (const { target, result, error } of results) console.log(`${target}: ${error?.message ?? result}`);
} finally {
  await engine.close();
}
