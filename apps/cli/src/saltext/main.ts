import type { Config } from "@spindrift/config";
import { type JsonObject, overlay, usageError } from "@spindrift/core";
import { withConfig } from "../runtime/config.ts";
import { type Context, runOn } from "../runtime/context.ts";
import { readStandardInput } from "../runtime/data.ts";
import { reportError } from "../runtime/errors.ts";
import { EXIT } from "../runtime/exit.ts";
import { Refusal } from "../salt-cloud/exit.ts";
import { optionsFor } from "../salt-cloud/options.ts";
import { action, create, destroy, mapRun, profile } from "./changes.ts";
import { catalogue, getInstance, hasInstance, listing, roster } from "./lookups.ts";
import { type Answer, createReply, type Reply, type SaltFunction } from "./reply.ts";
import { parseRequest, type Request } from "./request.ts";
import { absentState, presentState, profileState } from "./states.ts";

const FUNCTIONS: ReadonlyMap<string, SaltFunction> = new Map([
  ["list_sizes", catalogue("sizes")],
  ["list_images", catalogue("images")],
  ["list_locations", catalogue("locations")],
  ["query", listing],
  ["has_instance", hasInstance],
  ["get_instance", getInstance],
  ["roster", roster],
  ["profile", profile],
  ["create", create],
  ["map_run", mapRun],
  ["destroy", destroy],
  ["action", action],
  ["state.profile", profileState],
  ["state.present", presentState],
  ["state.absent", absentState],
]);

/** Answers one request of saltext-spindrift. Whatever happens, it prints a reply. */
export async function main(directory: string | undefined): Promise<number> {
  const reply = createReply();
  let answer: Answer = { ok: false };
  try {
    const request = parseRequest(await readStandardInput());
    const data = { values: dataOf(request), name: "Salt's data" };
    answer = await withConfig({ directory, data }, (config) => answerTo(request, config, reply));
  } catch (error) {
    reportError(reply.terminal, error);
  }
  reply.print(answer);
  return answer.ok ? EXIT.done : EXIT.failed;
}

async function answerTo(request: Request, config: Config, { terminal, errors }: Reply): Promise<Answer> {
  const run = FUNCTIONS.get(request.function);
  if (!run) throw usageError(`There is no function ${request.function}`, "Upgrade spindrift.");
  const options = optionsFor(config, { ...request.steering, assume_yes: true });
  let answer: Answer = { ok: false };

  const command = async (context: Context): Promise<number> => {
    try {
      answer = await run({ ...context, options, errors }, request);
      return EXIT.done;
    } catch (error) {
      throw error instanceof Refusal ? usageError(context.engine.deployContext().mask(error.message)) : error;
    }
  };
  await runOn(terminal, command, { config });
  return answer;
}

/** The pillar, `opts` and a map's keywords rank as the main file does. Test mode goes in too, so that the gate keeps it. */
function dataOf({ data, args, kwargs, test, function: name }: Request): JsonObject {
  const { map_data: map, map_pillar: _, ...defaults } = name === "map_run" ? kwargs : {};
  return overlay(
    data,
    args.opts ?? {},
    defaults,
    map ? { maps: { map_data: map } } : {},
    test ? { test } : {},
  );
}
