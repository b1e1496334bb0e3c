import type { ZodType } from "zod";
import type { ConnectContext, DriverContext, Operation } from "./context.ts";
import type { DriverFunction, DriverState } from "./functions.ts";
import type { JsonObject } from "./json.ts";
import type { Kind } from "./kinds.ts";
import type { Machines } from "./machines.ts";
import type { LoadedModules, LoadModulesRequest, PillarReply, PillarRequest } from "./modules.ts";

export const CONTRACT_VERSION = 1;

/** The default export of a driver package. All its state belongs in the client that `connect` returns. */
export interface Driver<Settings = unknown, Client = unknown, Spec = unknown> {
  readonly contract: typeof CONTRACT_VERSION;
  readonly name: string;
  /**
   * A provider's keys: a `z.object`, perhaps with checks and a transform. Give each key help with
   * `.describe()`, and wrap credentials in `secret()`, which also keeps machines from inheriting them.
   */
  readonly settings: ZodType<Settings>;
  /** The keys of the main file that it reads with `option`, which `spindrift check` then knows to be in use. */
  readonly options?: readonly string[];
  /** Resources worked on at once, when the provider does not set `concurrency`. Default 8. */
  readonly concurrency?: number;
  /** Called once for each target. It need not touch the network. */
  connect(settings: Settings, context: ConnectContext): Client | Promise<Client>;
  /** Releases sockets and processes. */
  close?(client: Client): Promise<void>;
  /** Proves, by a real and cheap exchange, that the target answers and accepts the login. */
  ping?(client: Client, request: Operation): Promise<void>;
  /** Facts about the target, for templates and targeting. */
  grains?(client: Client, request: Operation): Promise<JsonObject>;
  /**
   * For a target that Salt would have managed through a minion on its own host: that host, unless it is this one.
   * Functions such as `cmd.run` and `file.read` are then refused, since here they would act on the wrong machine.
   */
  otherHost?(settings: Settings): string | undefined;
  /** Installs what the driver needs beside its package, for `spindrift drivers setup`. Says what it did. */
  setup?(request: Operation & { readonly context: DriverContext }): Promise<string>;
  /** Loads the user's own Python modules, for a driver that can run them. */
  loadModules?(request: LoadModulesRequest): Promise<LoadedModules<Client>>;
  /** Calls the `ext_pillar` function of one of the user's own Python modules. */
  externalPillar?(request: PillarRequest): Promise<PillarReply>;
  /**
   * Runs one whole job (a function, or a state's read and apply) for a target that takes one at a time.
   * `persistent` says that the connection will outlive the command. Everything within the job, grains and
   * templates' calls too, must use the client given to `work`: the outer one would wait for the job to end.
   * A job on that inner client runs at once, and can turn `test` on but not off.
   */
  job?<Result>(
    client: Client,
    request: Operation & {
      readonly test: boolean;
      readonly persistent: boolean;
      /** The job is a state, and so is all that it calls. */
      readonly state?: boolean;
      /** Whether what `work` returned reports a failure, after which nothing half done should stay. */
      hasFailed?(result: Result): boolean;
    },
    work: (client: Client) => Promise<Result>,
  ): Promise<Result>;
  readonly machines?: Machines<Client, Spec>;
  /** What else it manages, by the word that a profile gives as its `kind`, such as `network`. */
  readonly kinds?: Readonly<Record<string, Kind<Client, unknown>>>;
  /** By the name users call them: `virt.vm_state`, or `create_volume` for salt-cloud's `-f`. */
  readonly functions?: Readonly<Record<string, DriverFunction<Client>>>;
  readonly states?: Readonly<Record<string, DriverState<Client>>>;
}

export function defineDriver<Settings, Client, Spec = unknown>(
  driver: Driver<Settings, Client, Spec>,
): Driver<Settings, Client, Spec> {
  return driver;
}
