import { badParameters, fail } from "../errors.ts";
import { awaitFileLock, startTask, type Task, type Work } from "../model/tasks.ts";
import { findGuest, type Guest, type GuestType, type World } from "../model/world.ts";

/** Path, query and body parameters together, as text. */
export type Params = Readonly<Record<string, string>>;

export interface Call {
  readonly world: World;
  readonly params: Params;
  /** `name@realm`, or `name@realm!token`. */
  readonly user: string;
  /** The node in the path, if there is one. */
  readonly node: string;
  /** On a path, or on the guest with that id. Default `/`. */
  can(privilege: string, on?: number | string): boolean;
}

export interface Route {
  readonly method: string;
  /** As the schema writes it, with `{placeholders}`. */
  readonly path: string;
  readonly handle: (call: Call) => unknown;
  /** The release that introduced it. */
  readonly since?: number;
  /** The server may answer null although its schema says otherwise. */
  readonly nullable?: boolean;
}

export const GUEST_TYPES: readonly GuestType[] = ["qemu", "lxc"];

export function route(signature: string, handle: Route["handle"]): Route {
  const [method = "", path = ""] = signature.split(" ");
  return { method, path, handle };
}

export const pathOf = (on: number | string): string => (typeof on === "number" ? `/vms/${on}` : on);

export function demand(call: Call, privilege: string, on: number | string): void {
  if (!call.can(privilege, on)) fail(`Permission check failed (${pathOf(on)}, ${privilege})`, 403);
}

/** A route under one guest, such as `POST /clone`. */
export function guestRoute(
  type: GuestType,
  signature: string,
  privilege: string | ((call: Call) => string[]),
  handle: (call: Call, guest: Guest) => unknown,
): Route {
  const [method, suffix = ""] = signature.split(" ");
  return route(`${method} /nodes/{node}/${type}/{vmid}${suffix}`, (call) => {
    const vmid = Number(call.params.vmid);
    for (const each of typeof privilege === "string" ? [privilege] : privilege(call))
      demand(call, each, vmid);
    return handle(call, findGuest(call.world, call.node, type, vmid));
  });
}

export function required(call: Call, name: string): string {
  return call.params[name] ?? badParameters({ [name]: "property is missing and it is not optional" });
}

export function checkTargetNode(world: World, name: string): void {
  const node = world.nodes.get(name) ?? fail(`no such cluster node '${name}'`);
  if (!node.online) fail(`target node '${name}' is not online`);
}

/** Starts a task that holds the guest's file lock while it works. */
export function guestTask(call: Call, guest: Guest, type: string, body: (task: Task) => Work): string {
  return startTask(call.world, { ...call, type, vmid: guest.vmid }, function* (task) {
    yield* awaitFileLock(call.world, guest);
    guest.heldBy = task;
    yield* body(task);
  });
}
