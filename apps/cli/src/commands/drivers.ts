import { isDriverError, isJsonObject, suggest, usageError } from "@spindrift/core";
import type { DriverManual, Engine, SchemaKind } from "@spindrift/engine";
import { manualText } from "../output/manual.ts";
import { printable } from "../output/style.ts";
import { table } from "../output/table.ts";
import type { Context, Handler } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";

const WIDEST = 120;

export const run: Handler<{ schema?: SchemaKind }> = async (context, [name, other], { schema: kind }) => {
  if (name === "setup") return setUp(context, other);
  if (other !== undefined) throw usageError("Name one driver at a time");
  if (name === undefined) {
    if (kind)
      throw usageError("--schema needs a driver", `Try \`spindrift drivers proxmox --schema ${kind}\`.`);
    return listDrivers(context);
  }
  const manual = await manualOf(context.engine, name);
  const { schemas, ...document } = manual;
  if (kind === undefined) {
    // Behind a pager, only standard error is still the terminal.
    const width = Math.min(process.stdout.columns || process.stderr.columns || WIDEST, WIDEST);
    context.terminal.result(document, (paint) => manualText(paint, manual, width));
    return EXIT.done;
  }
  const schema = schemas[kind];
  if (!schema) {
    throw usageError(
      `The ${manual.name} driver has no ${kind} schema`,
      `It has ${Object.keys(schemas).join(", ")}.`,
    );
  }
  context.terminal.result(schema, () => JSON.stringify(schema, null, 2));
  return EXIT.done;
};

/** A name that is a slip of the keys gets a suggestion, not advice to install it. */
export async function manualOf(engine: Engine, name: string): Promise<DriverManual> {
  try {
    return await engine.describeDriver(name);
  } catch (error) {
    if (!isDriverError(error) || error.code !== "driver-missing") throw error;
    const known = (await engine.drivers()).map((driver) => driver.name);
    throw usageError(error.message, (!known.includes(name) && suggest(name, known)) || error.hint);
  }
}

async function setUp({ engine, terminal, signal }: Context, written: string | undefined): Promise<number> {
  if (written === undefined)
    throw usageError("Name the driver to set up", "Try `spindrift drivers setup napalm-proxy`.");
  const { name } = await manualOf(engine, written);
  const onProgress = (message: string): void => {
    if (!terminal.quiet) terminal.note(printable(message));
  };
  const done = await engine.setUpDriver(written, { signal, onProgress });
  terminal.result({ driver: name, done }, () => printable(done));
  return EXIT.done;
}

async function listDrivers({ engine, terminal }: Context): Promise<number> {
  const drivers = await engine.drivers();
  const colours = { ready: "green", missing: "dim", broken: "red" } as const;
  const { drivers: paths } = engine.config.main.values;
  const isListed = (name: string): boolean => isJsonObject(paths) && Object.hasOwn(paths, name);
  const rows = drivers.map(({ name, status, providers, reason = "" }) => [
    name,
    [status, colours[status]] as const,
    providers.join(", "),
    status === "missing" && providers.length === 0 && !isListed(name) ? "" : reason,
  ]);
  terminal.result({ drivers }, (paint) => table(paint, ["DRIVER", "STATUS", "PROVIDERS", "NOTE"], rows));
  const needed = drivers.some(({ status, providers }) => status !== "ready" && providers.length > 0);
  return needed ? EXIT.failed : EXIT.done;
}
