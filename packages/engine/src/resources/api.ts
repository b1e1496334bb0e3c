import { guardFaults } from "@spindrift/config";
import {
  type Addresses,
  type Change,
  type CheckRequest,
  type CreateRequest,
  type Destroyed,
  DriverError,
  describeError,
  type Finding,
  isDriverError,
  type Json,
  type JsonObject,
  type Leftover,
  type Listing,
  type ListRequest,
  type Machine,
  type Machines,
  type Operation,
  type Part,
  type PartsRequest,
  type PowerAction,
} from "@spindrift/core";
import * as z from "zod";
import { eventually, LOOK_AT_PROVIDER } from "../runtime/eventually.ts";
import { type GuardedLoss, gate, readTimeout } from "../runtime/gate.ts";
import { markOf } from "../runtime/marks/ownership.ts";
import type { Connection } from "../runtime/providers/connect.ts";
import type { Session } from "../runtime/session.ts";

const strings = z.array(z.string());
const machineRecord = z.object({
  scope: z.string(),
  id: z.string().min(1),
  incarnation: z.string(),
  name: z.string().min(1),
  state: z.enum(["running", "stopped", "paused", "pending", "unknown"]),
  status: z.string(),
  size: z.string(),
  image: z.string(),
  privateIps: strings,
  publicIps: strings,
  mark: z.string().optional(),
  handle: z.custom<Json>().optional(),
  details: z.custom<JsonObject>((value) => typeof value === "object" && value !== null),
}) satisfies z.ZodType<Machine>;

export type Scope = Given<ListRequest>;

type Given<Request> = Omit<Request, keyof Operation>;

export interface Destroying {
  readonly args?: JsonObject | undefined;
  readonly keep?: readonly Part[] | undefined;
  readonly successor?: unknown;
  /** Absent only for an unfinished duplicate, whose `protect` is meant for the machine that lives on. */
  readonly guard?: Pick<GuardedLoss, "protect" | "run">;
  /** Refuses by throwing. It gets the machine as it is before each attempt. */
  allow?(current: Machine): unknown;
}

/** A provider's machines as the engine uses them: every call through the gate, and every record checked. */
export interface Fleet {
  readonly connection: Connection;
  readonly supports: Machines<unknown, unknown>;
  /** The provider's time. */
  now(): number;
  list(scope: Scope): Promise<Listing>;
  /** Undefined if the machine is gone, even when another now holds its id. */
  reread(machine: Machine): Promise<Machine | undefined>;
  /** Those that still exist, as they are now. A listing may go on showing a destroyed machine for a while. */
  confirm(machines: readonly Machine[]): Promise<Machine[]>;
  check(request: Given<CheckRequest<unknown>>): Promise<readonly Finding[]>;
  /** Undefined if the driver does not say. */
  parts(request: Given<PartsRequest<unknown>>): Promise<readonly Part[] | undefined>;
  overlaps(machine: Machine, spec: unknown): Promise<boolean>;
  elsewhere(machine: Machine, settings: JsonObject): Promise<string | undefined>;
  diff(machine: Machine, spec: unknown, ignored?: readonly string[]): Promise<readonly Change[]>;
  unfinished(machine: Machine, spec: unknown): Promise<readonly string[]>;
  addresses(machine: Machine, spec?: unknown): Promise<Addresses>;
  leftovers(scope: Scope): Promise<readonly Leftover[]>;
  /** One attempt: whether to repeat a create is the caller's decision. */
  create(request: Given<CreateRequest<unknown>>): Promise<Machine>;
  finish(machine: Machine, spec: unknown, start: boolean): Promise<Machine>;
  mark(machine: Machine, mark: string): Promise<Machine>;
  /** `guard` bears only on a stop. A machine that is being made has nothing to lose yet, and needs none. */
  power(machine: Machine, action: PowerAction, guard?: Pick<GuardedLoss, "protect">): Promise<Machine>;
  update(machine: Machine, spec: unknown, changes: readonly Change[]): Promise<void>;
  /** Checks the machine's identity before each attempt. Undefined if it was gone before the first. It is read again at the end. */
  destroy(machine: Machine, how: Destroying): Promise<Destroyed | undefined>;
  discard(leftover: Leftover): Promise<void>;
}

export function fleetOf(session: Session, connection: Connection, operation: Operation): Fleet {
  const { driver, client } = connection;
  const unsupported = (what: string): never => {
    throw new DriverError("unsupported", `The ${driver.name} driver cannot ${what}`);
  };
  const machines = driver.machines ?? unsupported("manage machines");

  type Run<T> = (operation: Operation) => Promise<T>;
  const writes = { effect: "writes", target: connection } as const;
  const read = <T>(doing: string, run: Run<T>): Promise<T> =>
    gate(session, operation, { doing, effect: "reads", timeoutMs: readTimeout(connection), run });
  const writeOnce = <T>(doing: string, run: Run<T>): Promise<T> =>
    gate(session, operation, { doing, ...writes, run });
  const write = <T>(doing: string, run: Run<T>): Promise<T> =>
    gate(session, operation, { doing, ...writes, repeatable: true, run });

  function checked(record: Machine): Machine {
    const parsed = machineRecord.safeParse(record);
    if (parsed.success) return parsed.data;
    const faults = parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
    const which = z.object({ id: z.string() }).safeParse(record).data?.id;
    throw new DriverError(
      "fatal",
      `The ${driver.name} driver returned an unreadable record${which ? ` for ${which}` : ""} (${faults.join("; ")})`,
      { hint: "This is a fault in the driver." },
    );
  }

  async function reread(machine: Machine): Promise<Machine | undefined> {
    const record = await read(`Reading ${machine.name}`, (op) => machines.read(client, { ...op, machine }));
    const current = record && checked(record);
    return current && isSameMachine(machine, current) ? current : undefined;
  }

  return {
    connection,
    supports: machines,
    now: connection.clock.now,
    reread,
    confirm: async (listed) => (await Promise.all(listed.map(reread))).filter((one) => one !== undefined),
    async list(scope) {
      const listing = await read("Listing", (op) => machines.list(client, { ...op, ...scope }));
      const found = new Map<string, Machine>();
      const gaps = [...listing.gaps];
      for (const record of listing.machines) {
        try {
          const machine = checked(record);
          // A record can turn up on two pages, and must not be taken for a namesake of itself.
          found.set(JSON.stringify([machine.scope, machine.id]), machine);
        } catch (error) {
          gaps.push({ reason: describeError(error) });
        }
      }
      const machinesFound = [...found.values()];
      const [first, ...others] = new Set(machinesFound.map((machine) => machine.scope));
      return {
        machines: machinesFound,
        gaps,
        scope: listing.scope ?? (others.length === 0 ? first : undefined),
      };
    },
    check: (request) =>
      read(`Checking ${request.name}`, async (op) => machines.check?.(client, { ...op, ...request }) ?? []),
    parts: (request) =>
      read(`Listing the parts of ${request.machine.name}`, async (op) =>
        machines.parts?.(client, { ...op, ...request }),
      ),
    overlaps: (machine, spec) =>
      read(
        `Checking ${machine.name}`,
        async (op) => machines.overlaps?.(client, { ...op, machine, spec }) ?? false,
      ),
    elsewhere: (machine, settings) =>
      read(`Placing ${machine.name}`, async (op) =>
        machines.elsewhere?.(machine, guardFaults(settings), { ...op, client }),
      ),
    diff: (machine, spec, ignored) =>
      read(
        `Comparing ${machine.name}`,
        async (op) => machines.diff?.(client, { ...op, machine, spec, ignored }) ?? [],
      ),
    unfinished: (machine, spec) =>
      read(
        `Checking ${machine.name}`,
        async (op) => machines.unfinished?.(client, { ...op, machine, spec }) ?? [],
      ),
    addresses: (machine, spec) =>
      read(`Asking for the addresses of ${machine.name}`, async (op) => {
        if (machines.addresses) return machines.addresses(client, { ...op, machine, spec });
        return (await reread(machine)) ?? vanished(machine);
      }),
    leftovers: (scope) =>
      read("Looking for leftovers", async (op) => machines.leftovers?.(client, { ...op, ...scope }) ?? []),
    create: async (request) =>
      checked(
        await writeOnce(`Creating ${request.name}`, (op) => machines.create(client, { ...op, ...request })),
      ),
    finish: (machine, spec, start) =>
      write(`Finishing ${machine.name}`, async (op) =>
        machines.finish ? checked(await machines.finish(client, { ...op, machine, spec, start })) : machine,
      ),
    async mark(machine, mark) {
      await write(`Marking ${machine.name}`, (op) => machines.mark(client, { ...op, machine, mark }));
      return { ...machine, mark };
    },
    async power(machine, action, guard) {
      const told = checked(
        await gate(session, operation, {
          doing: `The ${action} of ${machine.name}`,
          ...writes,
          repeatable: action !== "reboot",
          async destroys(op) {
            if (!guard || (action !== "stop" && action !== "poweroff")) return undefined;
            // The caller holds this lease, has waited it out, or is cutting the power.
            const run = markOf(machine)?.lease?.run;
            const losses = await machines.lostByStop?.(client, { ...op, machine });
            return losses?.map((loss) => ({ ...loss, ...guard, run }));
          },
          run: (op) =>
            machines.power?.(client, { ...op, machine, action }) ?? unsupported(`${action} a machine`),
        }),
      );
      const wanted = action === "stop" || action === "poweroff" ? "stopped" : "running";
      if (told.state === wanted) return told;
      const { current, isSettled } = await eventually(session.clock, operation.signal, async () => {
        const current = (await reread(machine)) ?? vanished(machine);
        return { current, isSettled: current.state === wanted };
      });
      if (isSettled) return current;
      const message = `${machine.name} is ${current.status}, although its ${action} was accepted`;
      throw new DriverError("fatal", message, { hint: LOOK_AT_PROVIDER });
    },
    update: (machine, spec, changes) =>
      write(
        `Changing ${machine.name}`,
        (op) =>
          machines.update?.(client, { ...op, machine, spec, changes }) ?? unsupported("change a machine"),
      ),
    async destroy(machine, { args = {}, keep, successor, guard, allow }) {
      let current: Machine | undefined;
      let sent = false;
      const destroyed = await gate<Destroyed | undefined>(session, operation, {
        doing: `Destroying ${machine.name}`,
        ...writes,
        repeatable: true,
        async destroys() {
          current = await reread(machine);
          return (
            current && guard && [{ what: `${machine.name} (id ${machine.id})`, machine: current, ...guard }]
          );
        },
        async run(op) {
          if (!current) return sent ? {} : undefined;
          await allow?.(current);
          sent = true;
          try {
            return await machines.destroy(client, { ...op, machine: current, args, keep, successor });
          } catch (error) {
            if (isDriverError(error, "not-found") && !(await reread(machine))) return {};
            throw error;
          }
        },
      });
      const isGone = async (): Promise<{ isSettled: boolean }> => ({ isSettled: !(await reread(machine)) });
      if (!destroyed || (await eventually(session.clock, operation.signal, isGone)).isSettled)
        return destroyed;
      const message = `${machine.name} (id ${machine.id}) still exists, although its destroy was accepted`;
      throw new DriverError("fatal", message, { hint: LOOK_AT_PROVIDER });
    },
    discard: (leftover) =>
      write(
        `Discarding ${leftover.kind} ${leftover.id}`,
        (op) => machines.discard?.(client, { ...op, leftover }) ?? unsupported("discard leftovers"),
      ),
  };
}

type Identity = Pick<Machine, "scope" | "id" | "incarnation">;

export function isSameMachine(a: Identity, b: Identity): boolean {
  return a.scope === b.scope && a.id === b.id && (a.incarnation === "" || a.incarnation === b.incarnation);
}

export function vanished(machine: Machine): never {
  throw new DriverError("not-found", `${machine.name} (id ${machine.id}) no longer exists`, {
    hint: "Run the command again to work from what is there now.",
  });
}
