export interface Flag {
  /** Its name in a Saltfile and in the main file. */
  readonly key: string;
  readonly spellings: readonly string[];
  /** The names of its values. Without any it is a switch. */
  readonly values: readonly string[];
  readonly help: string;
}

function flag(key: string, usage: string, help: string): Flag {
  const words = usage.split(" ");
  const spellings = words.filter((word) => word.startsWith("-"));
  return { key, spellings, values: words.slice(spellings.length), help };
}

const NO_EFFECT = "accepted, with no effect";

const GROUPS: Readonly<Record<string, readonly Flag[]>> = {
  "Creating and changing": [
    flag("profile", "-p --profile PROFILE", "create the named machines from this profile"),
    flag("map", "-m --map FILE", "create the map's missing machines; or narrow -Q, -F, -S, -d, -a"),
    flag("destroy", "-d --destroy", "destroy the named machines, or those of -m"),
    flag("action", "-a --action ACTION", "run an action on the named machines"),
    flag("function", "-f --function FUNCTION PROVIDER", "run one of a provider's functions"),
    flag("bootstrap", "-b --bootstrap HOST", "deploy to a host that exists: -b HOST [ID] [key=value ...]"),
    flag("update_bootstrap", "-u --update-bootstrap", "download the current bootstrap script"),
    flag("assume_yes", "-y --assume-yes", "do not ask first"),
    flag("parallel", "-P --parallel", "work on several machines at once, up to pool_size"),
    flag("location", "-L --location REGION", "replace every location for this run"),
    flag("allow_partial", "--allow-partial", "go ahead where a provider could not be read in full"),
    flag("deploy", "--no-deploy", "do not install Salt"),
    flag("script_args", "--script-args ARGS", "more arguments for the deploy script"),
    flag("keep_tmp", "-k --keep-tmp", "leave the uploaded files on the machine"),
    flag("show_deploy_args", "--show-deploy-args", "add deploy_kwargs to the result"),
  ],
  Listing: [
    flag("query", "-Q --query", "the main fields of every machine"),
    flag("full_query", "-F --full-query", "all that is known of every machine"),
    flag("select_query", "-S --select-query", "the fields named in query.selection"),
    flag("list_providers", "--list-providers", "the configured providers"),
    flag("list_profiles", "--list-profiles PROVIDER", "the profiles of an alias, a driver or all"),
    flag("list_locations", "--list-locations PROVIDER", "the locations of an alias, a driver or all"),
    flag("list_images", "--list-images PROVIDER", "the images of an alias, a driver or all"),
    flag("list_sizes", "--list-sizes PROVIDER", "the sizes of an alias, a driver or all"),
  ],
  Output: [
    flag(
      "output",
      "--out --output NAME",
      "nested, json, yaml, txt, raw, pprint, table, quiet, newline_values_only",
    ),
    flag("output_indent", "--out-indent --output-indent N", "spaces for each level; negative for one line"),
    flag("output_file", "--out-file --output-file FILE", "write the result to this file"),
    flag("output_file_append", "--out-file-append --output-file-append", "add to that file"),
    flag("no_color", "--no-color --no-colour", "no colour"),
    flag("force_color", "--force-color --force-colour", "colour even without a terminal"),
    flag("log_level", "-l --log-level LEVEL", "debug, info, warning (the default), error or quiet"),
    flag("log_file", "--log-file FILE", "also add the log to this file"),
    flag("log_level_logfile", "--log-file-level LEVEL", "the level for that file"),
  ],
  General: [
    flag("config_dir", "-c --config-dir DIR", "the directory of providers and profiles"),
    flag("saltfile", "--saltfile FILE", "default flags, under a salt-cloud key"),
    flag("version", "--version", "print the version"),
    flag("versions_report", "-V --versions-report", "print the versions of spindrift, Node and the system"),
    flag("help", "-h --help", "print this help"),
    flag("hard", "-H --hard", "refused: use spindrift apply MAP --stack NAME --prune"),
    flag("set_password", "--set-password USER PROVIDER", "refused: use an sdb:// address"),
    flag("hard_crash", "--hard-crash", NO_EFFECT),
    flag("state_output", "--state-output --state_output MODE", NO_EFFECT),
    flag("state_verbose", "--state-verbose --state_verbose BOOL", NO_EFFECT),
  ],
};

export const FLAGS: readonly Flag[] = Object.values(GROUPS).flat();

const HELP_COLUMN = 34;

export function usageLine(program: string): string {
  return `Usage: ${program} [options] [NAME ...] [key=value ...]`;
}

export function helpText(program: string): string {
  const line = ({ spellings, values, help }: Flag): string => {
    const usage = `  ${[spellings.join(", "), ...values].join(" ")}`;
    const gap =
      usage.length < HELP_COLUMN ? " ".repeat(HELP_COLUMN - usage.length) : `\n${" ".repeat(HELP_COLUMN)}`;
    return usage + gap + help;
  };
  const groups = Object.entries(GROUPS).map(([title, flags]) => `${title}:\n${flags.map(line).join("\n")}`);
  const shown = ["-Q --out json", "-p small web1 web2", "-m web.map -Py", "-a set_tags web1 Team=shop"];
  const examples = `Examples:\n${shown.map((example) => `  ${program} ${example}`).join("\n")}`;
  return [usageLine(program), ...groups, examples].join("\n\n");
}
