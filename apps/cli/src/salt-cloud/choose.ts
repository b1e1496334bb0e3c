import { splitKeywords } from "../runtime/keywords.ts";
import { Failure, Refusal } from "./exit.ts";
import { FLAGS } from "./flags.ts";
import type { Mode, OfflineMode } from "./mode.ts";
import { act, actOnMap } from "./modes/action.ts";
import { bootstrap, updateBootstrap } from "./modes/bootstrap.ts";
import { listProfiles, listProviders } from "./modes/configured.ts";
import { createFromMap, createFromProfile } from "./modes/create.ts";
import { destroy } from "./modes/destroy.ts";
import { callFunction, listCatalogue } from "./modes/functions.ts";
import { query } from "./modes/query.ts";
import type { CloudOptions } from "./options.ts";

const QUERIES = ["query", "full_query", "select_query"] as const;
const CATALOGUES = ["locations", "images", "sizes"] as const;

/** Of several modes, the first in salt-cloud's order wins. */
export function chooseMode(options: CloudOptions, words: readonly string[]): Mode | OfflineMode {
  refuseUnsupported(options);
  onlyOne(options, [...QUERIES, "list_providers", "list_profiles"]);
  onlyOne(options, ["list_locations", "list_images", "list_sizes"]);
  const { map, profile, action } = options;
  const { names, kwargs } = splitKeywords(words);

  if (options.update_bootstrap) return updateBootstrap;
  if (options.list_providers) return { offline: listProviders };
  if (options.list_profiles !== undefined) return { offline: listProfiles(options.list_profiles) };
  const fields = QUERIES.find((key) => options[key]);
  if (fields) return query(fields);
  for (const kind of CATALOGUES) {
    const lookup = options[`list_${kind}`];
    if (lookup !== undefined) return listCatalogue(kind, lookup, kwargs);
  }
  // Salt would go on to the next mode, and `-d -p small` must never come to mean "create".
  if (options.destroy || action !== undefined) {
    if (map === undefined && names.length === 0) {
      throw new Refusal(
        `${options.destroy ? "--destroy" : "--action"} needs the names of machines, or a map`,
      );
    }
    if (options.destroy && action !== undefined && action !== "destroy")
      throw new Refusal(`--destroy and --action ${action} ask for different things. Give only one of them`);
    if (options.destroy || action === undefined || action === "destroy") return destroy(names, kwargs);
    return map === undefined ? act(action, names, kwargs) : actOnMap(action, map, names, kwargs);
  }
  if (options.function) {
    refuseNames("--function", "image=ami-54cf5c3d", names);
    return callFunction(...options.function, kwargs);
  }
  if ((profile !== undefined || map !== undefined) && names.length < words.length) {
    throw new Refusal(
      `-p and -m take only names. Set ${Object.keys(kwargs).join(", ")} in the profile or the map, or use \`spindrift create\``,
    );
  }
  if (profile !== undefined && names.length > 0) return createFromProfile(profile, names);
  if (map !== undefined) return createFromMap(map, names);
  if (options.bootstrap !== undefined) {
    refuseNames("--bootstrap", "ssh_username=larry", names.slice(1));
    return bootstrap(options.bootstrap, names[0], kwargs);
  }
  throw new Refusal("Nothing was done. Using the proper arguments?");
}

function refuseUnsupported({ hard, set_password }: CloudOptions): void {
  if (hard) {
    throw new Failure(
      "--hard is not supported, since it destroys whatever any provider holds beyond the map. " +
        "`spindrift apply MAP --stack NAME --prune` removes only the machines of that stack.",
    );
  }
  if (set_password !== undefined) {
    throw new Refusal(
      "--set-password is not supported: no keyring is read. " +
        "Write `password: sdb://osenv/VARIABLE`, with `osenv: {driver: env}` in the main file.",
    );
  }
}

function onlyOne(options: CloudOptions, keys: readonly (keyof CloudOptions)[]): void {
  const used = FLAGS.filter(({ key }) => keys.some((one) => one === key && options[one]));
  if (used.length < 2) return;
  const spelt = used.map(({ spellings }) => spellings.at(-1)).join("/");
  throw new Refusal(`The options ${spelt} are mutually exclusive. Please only choose one of them`);
}

function refuseNames(flag: string, example: string, names: readonly string[]): void {
  if (names.length === 0) return;
  throw new Refusal(
    `Any arguments passed to ${flag} need to be passed as kwargs. Ex: ${example}. Remaining arguments: ${names.join(" ")}`,
  );
}
