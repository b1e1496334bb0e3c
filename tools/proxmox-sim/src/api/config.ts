import { badParameters, fail } from "../errors.ts";
import { checkDigest, digestOf, NET_KEY, shown, withPending, writeConfig } from "../model/config.ts";
import { changeDisk, DISK_KEY, disksOf } from "../model/disks.ts";
import { awaitFileLock } from "../model/tasks.ts";
import { isOn, parseSize, printSize, splitList } from "../model/values.ts";
import { checkUnlocked, type Guest, type Row, since } from "../model/world.ts";
import { type Call, GUEST_TYPES, guestRoute, guestTask, type Route, required } from "./route.ts";

const NOT_CONFIG =
  /^(node|vmid|delete|revert|digest|force|skiplock|background_delay|import-working-storage)$/;
const PRIVILEGES: readonly (readonly [RegExp, string])[] = [
  [DISK_KEY, "Disk"],
  [NET_KEY, "Network"],
  [/^(cores|sockets|cpu.*|vcpus|numa)$/, "CPU"],
  [/^(memory|balloon|swap|shares)$/, "Memory"],
  [/^(ci.*|sshkeys|ipconfig\d+)$/, "Cloudinit"],
];

const valuesIn = ({ params }: Call): Record<string, string> =>
  Object.fromEntries(Object.entries(params).filter(([key]) => !NOT_CONFIG.test(key)));

function privilegesFor(call: Call): string[] {
  return [...Object.keys(valuesIn(call)), ...splitList(call.params.delete)].map(
    (key) => `VM.Config.${PRIVILEGES.find(([keys]) => keys.test(key))?.[1] ?? "Options"}`,
  );
}

function read({ params }: Call, guest: Guest): Row {
  let config = isOn(params.current) ? guest.config : withPending(guest);
  if (params.snapshot) {
    const snapshot = guest.snapshots.find(({ name }) => name === params.snapshot);
    config = snapshot?.config ?? fail(`snapshot '${params.snapshot}' does not exist`);
  }
  const entries = Object.entries(config).map(([key, value]) => [key, shown(guest.type, key, value)]);
  return { ...Object.fromEntries(entries), digest: digestOf(guest) };
}

function listPending(_call: Call, guest: Guest): Row[] {
  const config: Record<string, string> = { ...guest.config, digest: digestOf(guest) };
  return Object.keys({ ...config, ...guest.pending }).map((key) => {
    const [value, pending] = [config[key], guest.pending[key]].map((text) =>
      text ? shown(guest.type, key, text) : undefined,
    );
    return { key, value, pending, delete: guest.pending[key] === null ? 1 : undefined };
  });
}

function checkWritable({ params }: Call, guest: Guest): void {
  checkDigest(guest, params.digest);
  if (!isOn(params.skiplock)) checkUnlocked(guest);
}

/** Checks a write, and returns the step that makes it. */
function prepareWrite(call: Call, guest: Guest): () => void {
  const values = valuesIn(call);
  const deletions = splitList(call.params.delete);
  const reverts = splitList(call.params.revert);
  if (Object.keys(values).length + deletions.length + reverts.length === 0) fail("no options specified");
  const both = deletions.find((key) => key in values);
  if (both) badParameters({ delete: `you can't use '-${both}' and '-delete ${both}' at the same time` });
  if (guest.type === "lxc" && "unprivileged" in values)
    fail("unable to modify read-only option: 'unprivileged'");
  checkWritable(call, guest);
  return () => {
    writeConfig(call.world, guest, values, deletions);
    for (const key of reverts) delete guest.pending[key];
  };
}

async function waitForFileLock({ world }: Call, guest: Guest): Promise<void> {
  for (const ms of awaitFileLock(world, guest)) await world.clock.sleep(ms);
}

async function writeNow(call: Call, guest: Guest): Promise<void> {
  await waitForFileLock(call, guest);
  prepareWrite(call, guest)();
}

async function writeInTask(call: Call, guest: Guest): Promise<string | undefined> {
  await waitForFileLock(call, guest);
  const write = prepareWrite(call, guest);
  if (call.params.background_delay) return void write();
  return guestTask(call, guest, "qmconfig", function* () {
    yield 500;
    checkWritable(call, guest);
    write();
  });
}

async function resize(call: Call, guest: Guest): Promise<string | undefined> {
  const key = required(call, "disk");
  const size = required(call, "size");
  const qemu = guest.type === "qemu";
  const grow = (): void => {
    checkWritable(call, guest);
    const disk =
      disksOf(guest.config).find((each) => each.key === key) ?? fail(`disk '${key}' does not exist`);
    if (disk.cloudInit) fail("you can't resize a cdrom");
    const bytes = size.startsWith("+") ? disk.size + parseSize(size.slice(1)) : parseSize(size);
    if (bytes < disk.size) fail(qemu ? "shrinking disks is not supported" : "unable to shrink disk size");
    if (bytes === disk.size && !qemu) fail("disk is already at specified size");
    if (bytes > disk.size && call.world.trouble.fullStorages.has(disk.storage))
      fail("No space left on device");
    guest.config[key] = changeDisk(guest.config[key], { size: printSize(bytes) });
  };
  if (since(call.world, 8)) {
    return guestTask(call, guest, "resize", function* () {
      yield 1000;
      grow();
    });
  }
  await waitForFileLock(call, guest);
  return void grow();
}

export const configRoutes: readonly Route[] = [
  ...GUEST_TYPES.flatMap((type) => [
    guestRoute(type, "GET /config", "VM.Audit", read),
    guestRoute(type, "GET /pending", "VM.Audit", listPending),
    guestRoute(type, "PUT /config", privilegesFor, writeNow),
    guestRoute(type, "PUT /resize", "VM.Config.Disk", resize),
  ]),
  { ...guestRoute("qemu", "POST /config", privilegesFor, writeInTask), nullable: true },
];
