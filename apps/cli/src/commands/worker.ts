import type { Handler } from "../runtime/context.ts";
import { openEngine } from "../runtime/engine.ts";
import { EXIT } from "../runtime/exit.ts";
import { loadTemporal } from "../runtime/temporal.ts";

export const run: Handler<{ temporal: string; site: string }> = async (
  { engine, terminal, signal },
  _args,
  { temporal, site },
) => {
  const { readSettings, runWorker } = await loadTemporal(engine);
  const settings = readSettings(engine, temporal);
  const { log } = engine.deployContext();
  await runWorker({
    settings,
    site,
    signal,
    log,
    openEngine: () =>
      openEngine({ directory: engine.config.directory }, (event) => {
        terminal.report(event);
        if (event.type === "step-end")
          log.info(`${event.result.name}: ${event.result.action} ${event.result.status}`);
      }),
    onReady: () =>
      terminal.note(`Serving site "${site}" from ${engine.config.directory}, on ${settings.address}`),
  });
  return EXIT.done;
};
