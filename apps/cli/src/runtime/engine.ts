import { createEventBus } from "@spindrift/deploy";
import type { Engine, EngineEvent } from "@spindrift/engine";

export interface SaltRelay {
  send(event: EngineEvent): void;
  close(): Promise<void>;
}

/** Puts each machine's stages on the Salt master's bus, where users' reactors expect them. */
export function relayToSalt(engine: Engine): SaltRelay {
  let bus: ReturnType<typeof createEventBus> | undefined;
  return {
    send(event) {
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
    close: async () => bus?.close(),
  };
}
