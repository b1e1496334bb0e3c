import type { JsonObject } from "@spindrift/core";
import { printable } from "../../output/style.ts";
import { Failure } from "../exit.ts";
import type { Mode } from "../mode.ts";

export const updateBootstrap: Mode = async ({ engine, signal }) => {
  const { updateBootstrapScript } = await import("@spindrift/deploy");
  const { path } = await updateBootstrapScript(engine.deployContext(), { signal });
  return { result: { Success: { "Files updated": [path] } }, ok: true };
};

export function bootstrap(host: string, id: string | undefined, settings: JsonObject): Mode {
  return async ({ engine, terminal, signal }) => {
    if (engine.guards.test) {
      throw new Failure("--bootstrap does not run in test mode. Remove `test` from the main or master file.");
    }
    const { bootstrapHost } = await import("@spindrift/deploy");
    const name = id ?? host;
    const context = engine.deployContext(name);
    const progress = (message: string): void => {
      if (!terminal.quiet) terminal.note(printable(context.mask(`${name}: ${message}`)));
    };
    return { result: await bootstrapHost(context, { host, name, settings, signal, progress }), ok: true };
  };
}
