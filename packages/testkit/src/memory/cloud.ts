import { type Clock, DriverError, systemClock, withDeadline } from "@spindrift/core";

export interface Server {
  readonly id: string;
  /** Never reused, as ids may be. */
  readonly serial: number;
  readonly createdAt: number;
  readonly location: string;
  readonly image: string;
  name: string;
  size: string;
  power: "on" | "off";
  tags: Record<string, string>;
  /** The id of the network that it is on. */
  network?: string | undefined;
  mark?: string | undefined;
  /** The create that made it. */
  token?: string | undefined;
  /** What `finish` has given it. */
  guest?: Readonly<Record<string, string | undefined>> | undefined;
  /** The driver cannot read this record. */
  damaged?: boolean | undefined;
}

export interface Disk {
  readonly id: string;
  readonly mark: string;
  /** The serial of the server that uses it. */
  server?: number | undefined;
  /** It was attached later, and outlives its server. */
  readonly data?: boolean | undefined;
}

/** Its name is unique in the account, and its id is never reused. */
export interface Network {
  readonly id: string;
  readonly name: string;
  readonly cidr: string;
  /** The id of the network that it is a part of. */
  readonly parent?: string | undefined;
  tags: Record<string, string>;
  mark?: string | undefined;
  /** The driver cannot read this record. */
  damaged?: boolean | undefined;
}

export interface Account {
  readonly name: string;
  password: string;
  readonly servers: Map<string, Server>;
  readonly disks: Map<string, Disk>;
  readonly networks: Map<string, Network>;
  readonly notes: Map<string, string>;
  /** A lagging listing still shows these. */
  readonly deleted: { readonly server: Server; readonly at: number }[];
}

const READS = ["ping", "list", "read", "listDisks", "getNote"] as const;
export type CallName =
  | (typeof READS)[number]
  | "createDisk"
  | "create"
  | "configure"
  | "mark"
  | "power"
  | "update"
  | "delete"
  | "deleteDisk"
  | "setNote";

export interface Call {
  readonly op: CallName;
  /** The provider alias that sent it. */
  readonly target: string;
  readonly account: string;
  /** The machine, network, disk or note that it is about. */
  readonly name?: string | undefined;
}

/** Stands between the driver and the cloud. It may wait, throw, or let the call happen and then throw. */
export type Interceptor = (call: Call, proceed: () => Promise<void>) => Promise<void>;

export interface Fault {
  readonly op?: CallName;
  readonly name?: string;
  readonly target?: string;
  readonly error: Error;
  /** Default: every time. */
  readonly times?: number;
  /** The call takes effect, and only its reply is lost. */
  readonly afterwards?: boolean;
}

/** The ways in which real providers differ. */
export interface Traits {
  /** A create is refused if its name is taken. Default false. */
  readonly uniqueNames: boolean;
  /** A create with a known token returns the same machine. Default true. */
  readonly tokens: boolean;
  /** A mark is stored only over the one that was read. Default true. */
  readonly conditionalMarks: boolean;
  /** Names that differ only in letter case are the same. Default false. */
  readonly ignoresCase: boolean;
  /** A replacement is made beside the old machine, unless names are unique. Default false. */
  readonly overlaps: boolean;
  /** Each reply carries the time by `clock`. Default true. */
  readonly tellsTime: boolean;
  /** How long a listing takes to show a create or a destroy. Default 0. */
  readonly lagMs: number;
  readonly clock: Clock;
}

/** A provider that lives in memory. Ids are reused, lowest first. */
export interface Cloud extends Traits {
  /** Every call that has taken effect, oldest first. */
  readonly calls: Call[];
  /** How many servers one reply of a listing holds. Default: all. */
  pageSize: number;
  writes(): Call[];
  /** Opened on first use, with the password `<name>-password`. */
  account(name?: string): Account;
  /** Each makes one behind the driver's back. */
  addServer(server: Partial<Server> & { readonly name: string }, account?: string): Server;
  addNetwork(network: Partial<Network> & { readonly name: string }, account?: string): Network;
  /** Each returns a function that takes it away again. */
  intercept(interceptor: Interceptor): () => void;
  fail(fault: Fault): () => void;
  /** The driver's way in. `effect` happens all at once, as one request to a real provider does. */
  send<T>(call: Call, password: string, signal: AbortSignal, effect: (account: Account) => T): Promise<T>;
}

export function createCloud(traits: Partial<Traits> = {}): Cloud {
  const { uniqueNames = false, tokens = true, conditionalMarks = true, lagMs = 0 } = traits;
  const { ignoresCase = false, overlaps = false, tellsTime = true, clock = systemClock } = traits;
  const accounts = new Map<string, Account>();
  const interceptors = new Set<Interceptor>();
  const calls: Call[] = [];
  let serial = 0;

  function account(name = "main"): Account {
    const opened = accounts.get(name) ?? {
      name,
      password: `${name}-password`,
      servers: new Map(),
      disks: new Map(),
      networks: new Map(),
      notes: new Map(),
      deleted: [],
    };
    accounts.set(name, opened);
    return opened;
  }

  function intercept(interceptor: Interceptor): () => void {
    interceptors.add(interceptor);
    return () => void interceptors.delete(interceptor);
  }

  return {
    uniqueNames,
    tokens,
    conditionalMarks,
    ignoresCase,
    overlaps,
    tellsTime,
    lagMs,
    clock,
    calls,
    pageSize: Infinity,
    account,
    intercept,
    writes: () => calls.filter(({ op }) => !READS.some((read) => read === op)),
    addServer(given, accountName) {
      const { servers } = account(accountName);
      let id = 100;
      while (servers.has(String(id))) id++;
      const server: Server = {
        id: String(id),
        serial: ++serial,
        createdAt: -Infinity,
        location: "home",
        image: "debian",
        size: "small",
        power: "on",
        tags: {},
        ...given,
      };
      servers.set(server.id, server);
      return server;
    },
    addNetwork(given, accountName) {
      const network: Network = { id: `net-${++serial}`, cidr: "192.0.2.0/24", tags: {}, ...given };
      account(accountName).networks.set(network.id, network);
      return network;
    },
    fail({ error, times = Infinity, afterwards, op, name, target }) {
      let left = times;
      return intercept(async (call, proceed) => {
        const matches =
          call.op === (op ?? call.op) &&
          call.name === (name ?? call.name) &&
          call.target === (target ?? call.target);
        if (!matches || left-- <= 0) return proceed();
        if (afterwards) await proceed();
        throw error;
      });
    },
    async send(call, password, signal, effect) {
      signal.throwIfAborted();
      let reply: { readonly value: ReturnType<typeof effect> } | undefined;
      const chain = [...interceptors];
      async function pass(index: number): Promise<void> {
        const interceptor = chain[index];
        if (interceptor) return interceptor(call, () => pass(index + 1));
        signal.throwIfAborted();
        if (password !== account(call.account).password) {
          throw new DriverError("denied", `Account "${call.account}" refused the login`, {
            hint: `Check the provider's "password".`,
          });
        }
        reply = { value: structuredClone(effect(account(call.account))) };
        calls.push(call);
      }
      await withDeadline(() => pass(0), {
        signal,
        timeoutMs: Infinity,
        expired: () => new DriverError("passing", "The cloud did not answer"),
      });
      if (!reply) throw new Error(`An interceptor neither threw nor let "${call.op}" proceed`);
      return reply.value;
    },
  };
}
