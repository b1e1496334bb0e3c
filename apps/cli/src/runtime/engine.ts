import { createDeployer, createEventBus } from "@spindrift/deploy";
import { createEngine, type Engine, type EngineEvent, type EngineOptions } from "@spindrift/engine";

/** An engine with the deployer. Its machines' stages go on the Salt master's bus, where users' reactors expect them. */
export async function openEngine(
  options: EngineOptions,
  onEvent: (event: EngineEvent) => void,
): Promise<Engine> {
  let bus: ReturnType<typeof createEventBus> | undefined;
  const engine: Engine = await createEngine({
    programDir: import.meta.dirname,
    deployer: createDeployer(),
    ...options,
    onEvent(event) {
      onEvent(event);
      if (event.type !== "stage") return;
      const { name, profile, provider, driver } = event.step;
      const alias = engine.config.providers.get(provider)?.alias ?? provider;
      bus ??= createEventBus(engine.config, engine.deployContext().log);
      bus.emit(name, event.stage, {
        name,
        provider: `${alias}:${driver}`,
        driver,
        ...(profile !== undefined && { profile }),
        ...(event.id !== undefined && { instance_id: event.id }),
      });
    },
  });
  return { ...engine, close: async () => void (await Promise.all([bus?.close(), engine.close()])) };
}
