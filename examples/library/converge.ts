import { formatDiagnostic, isConfigError } from "@spindrift/core";
import { createDeployer } from "@spindrift/deploy";
import { createEngine, isWork } from "@spindrift/engine";
import proxmox from "@spindrift/proxmox";

const [directory, map = "map"] = process.argv.slice(2);
const engine = await createEngine({
  directory,
  drivers: { proxmox },
  deployer: createDeployer(),
  onEvent(event) {
    if (event.type === "step-progress") console.error(`${event.step.name}: ${event.message}`);
  },
});
try {
  const plan = await engine.plan({ map }, { stack: "shop" });
  console.log(`${plan.steps.filter(isWork).length} to do`);

  const outcome = await engine.apply(plan, { signal: AbortSignal.timeout(30 * 60_000) });
  for (const { name, status, message } of outcome.results) console.log(`${name}: ${message ?? status}`);
  if (!outcome.ok) process.exitCode = 1;
} catch (error) {
  if (!isConfigError(error)) throw error;
  for (const diagnostic of error.diagnostics) console.error(formatDiagnostic(diagnostic));
  process.exitCode = 2;
} finally {
  await engine.close();
}
