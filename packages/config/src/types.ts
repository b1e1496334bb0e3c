import type { Diagnostic, Environment, Json, JsonObject, Position, Typed } from "@spindrift/core";
import type { Journal } from "./functions/journal.ts";
import type { Memo, Stores } from "./sdb/stores.ts";
import type { Mapping } from "./tree.ts";

export type Level = "master" | "main" | "provider" | "profile" | "map";

/** Where a setting was written. */
export interface Origin extends Position {
  readonly level: Level;
}

export type KeyPath = readonly (string | number)[];

/** Merged settings that remember where each came from. */
export interface Settings {
  /** What drivers get. Unlike `saltValues`, an unquoted MAC address is its text. */
  readonly values: JsonObject;
  /** What Salt would read. */
  readonly saltValues: JsonObject;
  /** Where the winning value at `path` was written, or else its nearest ancestor. Undefined if unset. */
  origin(path: KeyPath): Origin | undefined;
  /** The same settings with the position of each. Its shape is private to this package. */
  readonly tree: Mapping;
}

export interface Provider {
  readonly alias: string;
  /** As the user wrote it, such as `azurearm`. */
  readonly driver: string;
  /** Unique: the alias, or `alias:driver` for the second and later drivers of a list-style alias. */
  readonly id: string;
  readonly at: Position;
  /** The provider's block with `extends` applied. Nothing comes from the main file. */
  readonly settings: Settings;
}

export interface Profile {
  readonly name: string;
  readonly provider: Provider;
  readonly at: Position;
  /** The profile's block with `extends` applied. */
  readonly settings: Settings;
}

/** A machine that a map or a command asks for. */
export interface MachineConfig {
  readonly name: string;
  /** Empty for a machine that is made with no profile. */
  readonly profile: string;
  readonly provider: Provider;
  readonly at: Position;
  readonly requires: readonly string[];
  /** The main file, provider, profile and map entry, merged. */
  readonly settings: Settings;
}

/** A diagnostic, with the part of the configuration that it spoils. No `subject` means all of it. */
export interface Problem extends Diagnostic {
  /** Set on the error for a map's machines whose profile is unknown or unusable. The others can be made. */
  readonly unusableProfile?: string | undefined;
  readonly subject?: /** Left out of `providers` or `profiles` if the problem is an error. `name` is an alias or profile. */
    | { readonly kind: "provider" | "profile"; readonly name: string }
    /** A `.d` or included file that could not be read, so any provider or profile may be missing. */
    | { readonly kind: "file"; readonly name: string }
    /** One value, such as an sdb address that is not set. A stand-in takes its place, which `faultsIn` finds. */
    | { readonly kind: "value"; readonly name: string }
    | undefined;
}

/** What the main file's `ignore_providers` leaves out. */
export interface Ignored {
  /** As that list names them: an alias, or `alias:driver` for one of an alias's drivers. */
  readonly providers: readonly string[];
  /** Every way to name one of them, each with its name in `providers`. */
  readonly references: ReadonlyMap<string, string>;
  /** Their profiles, each with the name of its provider. */
  readonly profiles: ReadonlyMap<string, string>;
  /** Why a provider or profile is not there, if it is one of these. */
  why(kind: "provider" | "profile", name: string): Pick<Diagnostic, "message" | "hint"> | undefined;
}

export interface Config {
  /** Absolute. */
  readonly directory: string;
  readonly env: Environment;
  /** Where `cloud` is, or would be. */
  readonly mainFile: string;
  /** `cloud` and its includes, over the settings of `master` that salt-cloud would use. */
  readonly main: Settings;
  /** `master` and its includes. */
  readonly master: Settings;
  /** The logins and answers of secret stores. An engine closes them with itself. */
  readonly stores?: Stores | undefined;
  /** Ends the programs that templates run. */
  readonly signal?: AbortSignal | undefined;
  /** Set by `forOneReading`. */
  readonly firstRelease?: boolean | undefined;
  /** Set by `forOneReading`, to keep this host's pillar. */
  readonly reading?: Memo | undefined;
  /** By `id`, in the order written. */
  readonly providers: ReadonlyMap<string, Provider>;
  readonly profiles: ReadonlyMap<string, Profile>;
  /** What `ignore_providers` keeps out of `providers` and `profiles`. */
  readonly ignored?: Ignored | undefined;
  /** The maps that were passed as data. Its shape is private to this package. */
  readonly maps?: Mapping | undefined;
  readonly problems: readonly Problem[];
  /** Every text that came from sdb or stands under a secret's name. */
  readonly secrets: readonly string[];
  /** What stands under a secret's name, or came from gpg or from an sdb address or pillar path named like a secret.
   * A stand-in for one that is missing counts too. */
  readonly credentials: readonly string[];
}

export interface LoadOptions {
  /** Default: `SPINDRIFT_CONFIG_DIR`, `SALT_CONFIG_DIR`, `/etc/salt` if it exists, `~/.config/spindrift`. */
  readonly directory?: string | undefined;
  /** Default: `process.env`. */
  readonly env?: Environment | undefined;
  /** Laid over the main file, as command-line flags are. */
  readonly overrides?: Readonly<Record<string, Json>> | undefined;
  /**
   * More `providers`, `profiles` and `maps`, and settings of the main file, as under Salt's pillar key `cloud`. Each replaces
   * its namesake in the files. `name` stands for a file's in messages.
   */
  readonly data?: { readonly values: JsonObject; readonly name?: string | undefined } | undefined;
  /** Asks no secret store that takes a connection or a command. Their values are unusable. */
  readonly offline?: boolean | undefined;
  /** Those of a configuration that is loaded already, whose logins are then used again. */
  readonly stores?: Stores | undefined;
  /** Ends the programs that templates and sdb profiles run, now and whenever the configuration is used. */
  readonly signal?: AbortSignal | undefined;
}

/** Machines that a command names, made from a profile or else from a provider alone. */
export type MachinesRequest = ({ readonly profile: string } | { readonly provider: string }) & {
  readonly names: readonly string[];
  /** Settings above all others. A mapping merges with the one below it at its first level, as in Salt. */
  readonly overrides?: JsonObject | undefined;
  /** Where those were written, for messages. By default they were typed, and one that has no effect is an error. */
  readonly writtenIn?: string | undefined;
};

/** The machines to work on. One whose profile or provider is unusable is left out, with an error. */
export interface MachineSet {
  /** In the order written. */
  readonly machines: readonly MachineConfig[];
  readonly problems: readonly Problem[];
  /** Files and profiles of the map with nothing in them, as errors for a command that would prune by it. */
  readonly blanks: readonly Diagnostic[];
  /** As `Config.secrets`, for what the map added and the pillar that it read. */
  readonly secrets: readonly string[];
  /** As `Config.credentials`, for what the map added. */
  readonly credentials: readonly string[];
}

export interface MapOptions {
  /** What the map's Jinja sees as `pillar`. A function is called only if the map uses it. Default: this host's. */
  readonly pillar?: JsonObject | (() => Promise<JsonObject>) | undefined;
}

/** Takes a secret to mask. One from sdb that is not named like a secret, such as a size, is no credential. */
export type Conceal = (secret: string, isCredential: boolean) => void;

export interface TemplateRequest {
  readonly source: string;
  /** The template's path. Errors name it, and imports are looked for beside it. */
  readonly name: string;
  /** Laid over `salt`, `opts`, `pillar` and `grains`. The last two also feed `pillar.get` and `grains.get`. */
  readonly variables?: JsonObject | undefined;
  /** Told of each secret that the template reads, so that it can be masked from then on. */
  readonly conceal?: Conceal | undefined;
  /** Takes what the template writes with `salt.log.warning` and its kin. Without it, those are refused. */
  readonly warn?: ((diagnostics: readonly Diagnostic[]) => void) | undefined;
  /** Supplies `pillar` and `grains`. Each is asked for only if the template or one that it imports names it. */
  readonly facts?: Facts | undefined;
  /** Laid over the main and master files, and Salt's defaults, in `opts`. */
  readonly opts?: JsonObject | undefined;
  /** Runs a function from the target's table. Without it, templates have those that need no target. */
  readonly call?: ((name: string, args: readonly Json[], kwargs: JsonObject) => Promise<Typed>) | undefined;
  /** Why `call` has no function of this name. */
  readonly whyMissing?: ((name: string) => string | undefined) | undefined;
  /** Functions that the template has as variables. */
  readonly helpers?: Readonly<Record<string, Helper>> | undefined;
  /** Shared by renders of the same file, so that its commands run once for them all. */
  readonly journal?: Journal | undefined;
  /** Why the template may not use this host's files and programs. `environ.get` works all the same. */
  readonly sealed?: string | undefined;
  /** Gathers the empty files that it reads, for the template that has it rendered. */
  readonly emptyFiles?: Set<string> | undefined;
  /** Plain Jinja, as for a deploy script: an undefined value prints as nothing, and `jinja_env` does not apply. */
  readonly allowUndefined?: boolean | undefined;
  /** How many templates rendered one another to get here. */
  readonly depth?: number | undefined;
  readonly signal?: AbortSignal | undefined;
  /** The only folders that imports may come from, as for an SLS file. */
  readonly roots?: readonly string[] | undefined;
  /** Whether another program will read this result as YAML. A printed value that it would cut or retype is then refused. */
  readonly isYaml?: ((text: string) => boolean) | undefined;
  /** What becomes of a null that is printed, and whether the result is for a device. `renderTemplate` refuses `None` by default. */
  readonly nulls?:
    | { readonly refuseNull?: boolean; readonly yamlNull?: boolean; readonly deviceConfig?: boolean }
    | undefined;
}

export interface Facts {
  pillar?(): Promise<JsonObject>;
  /** With `key`, only that top-level grain need be present. */
  grains?(key?: string): Promise<JsonObject>;
}

export type Helper = (args: readonly Json[], kwargs: JsonObject) => Promise<Typed>;
