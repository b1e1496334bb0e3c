// What lasts from one look-up to the next: answers for a command, and logins for as long as the configuration is used.
import { describeError } from "@spindrift/core";

/** Makes a value once for each key. */
export type Memo = <Value>(key: readonly unknown[], make: () => Value) => Value;

export function createMemo(made = new Map<string, unknown>()): Memo {
  return <Value>(key: readonly unknown[], make: () => Value): Value => {
    const id = JSON.stringify(key);
    if (!made.has(id)) made.set(id, make());
    return made.get(id) as Value;
  };
}

/** It opens again if it is used after it was closed. */
export interface Connection {
  close(): Promise<void>;
}

/** A configuration's dealings with the secret stores that take a connection or a command. */
export interface Stores {
  /** None of them is to be asked. */
  readonly offline: boolean;
  /** Ends their programs. Readers share the answers, so no one reader's signal may. */
  readonly signal: AbortSignal | undefined;
  /** Where one reader keeps their answers, so that nothing is asked twice. */
  answers(): Memo;
  connection<Opened extends Connection>(key: readonly unknown[], open: () => Opened): Opened;
  /** The same logins, with answers that start empty and are shared by one command, or else are kept by each reader. */
  afresh(scope: "command" | "reader"): Stores;
  /** Revokes the tokens of its logins and closes its connections. It gives a warning for each that failed. */
  close(): Promise<string[]>;
}

interface Options {
  readonly offline?: boolean | undefined;
  readonly stores?: Stores | undefined;
  readonly signal?: AbortSignal | undefined;
}

export function openStores({ offline = false, stores, signal }: Options): Stores {
  if (stores) return stores.afresh("command");
  const opened = createMemo();
  const inUse = new Set<Connection>();

  // For a program that never closes its configuration.
  function closeAtEnd(): void {
    void close().then((warnings) => warnings.map((warning) => process.emitWarning(warning)));
  }

  async function close(): Promise<string[]> {
    process.off("beforeExit", closeAtEnd);
    const closing = Array.from(inUse, (each) => each.close());
    inUse.clear();
    const outcomes = await Promise.allSettled(closing);
    return outcomes.flatMap((each) => (each.status === "rejected" ? describeError(each.reason) : []));
  }

  const connection: Stores["connection"] = (key, open) => {
    if (inUse.size === 0) process.on("beforeExit", closeAtEnd);
    const found = opened(key, open);
    inUse.add(found);
    return found;
  };

  const afresh: Stores["afresh"] = (scope) => {
    const shared = scope === "command" ? createMemo() : undefined;
    return { offline, signal, connection, afresh, close, answers: () => shared ?? createMemo() };
  };
  return afresh("command");
}
