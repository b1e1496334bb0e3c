import * as z from "zod";

// Proxmox sends numbers as text and booleans as numbers, and not the same way in every version.
const number = z.union([z.number(), z.string().regex(/^\d+$/).transform(Number)]);
const bit = z
  .unknown()
  .transform((value) => value === true || Number(value) === 1)
  .default(false);
const word = z.union([z.string(), z.number().transform(String)]);

export const guestType = z.enum(["qemu", "lxc"]);
export type GuestType = z.output<typeof guestType>;

export const record = z.record(z.string(), z.json());
export type Row = z.output<typeof record>;

/** Rows are parsed one by one, so that a bad one costs only itself. */
export const rows = z.array(z.record(z.string(), z.custom<Row[string]>()));

export const guestRow = z.object({
  vmid: number,
  type: guestType,
  node: z.string(),
  name: word.optional(),
  status: z.string().default("unknown"),
  qmpstatus: z.string().optional(),
  lock: z.string().optional(),
  template: bit,
  cpus: z.coerce.number().optional(),
  maxmem: number.optional(),
});

export const nodes = z.array(z.object({ node: z.string(), status: z.string().default("unknown") }));

export const nodeStatus = z.object({ memory: z.object({ total: number, used: number }) });

export const storages = z.array(z.object({ storage: z.string(), shared: bit }));

export const pools = z.array(z.object({ poolid: z.string() }));

export const volumes = z.array(z.object({ volid: z.string() }).catchall(z.json()));

export type Config = Readonly<Record<string, string>>;

export const status = z.object({
  status: z.string(),
  qmpstatus: z.string().optional(),
  ha: z.object({ managed: bit }).optional(),
});

export const nextId = number;

/** A task id, or nothing when the work is already done. */
export const started = z
  .unknown()
  .transform((data) => (typeof data === "string" && data.startsWith("UPID:") ? data : undefined));

export const taskStatus = z.object({ status: z.string(), exitstatus: z.string().optional() });

export const ticket = z.object({
  ticket: z.string(),
  CSRFPreventionToken: z.string().default(""),
  NeedTFA: bit,
});

export const permissions = z.record(z.string(), z.record(z.string(), z.unknown()));

export const certificates = z.array(
  z.object({ filename: z.string().optional(), fingerprint: z.string().optional() }),
);

export const snapshots = z.array(z.object({ name: word }).catchall(z.json()));

export const interfaces = z
  .array(
    z.object({
      "hardware-address": z.string().optional(),
      hwaddr: z.string().optional(),
      "ip-addresses": z.array(z.object({ "ip-address": z.string() })).optional(),
      inet: z.string().optional(),
      inet6: z.string().optional(),
    }),
  )
  .nullable();

export const agentInterfaces = z.object({ result: interfaces }).transform(({ result }) => result);

export const failure = z.object({
  message: z.string().optional(),
  errors: z.record(z.string(), z.unknown()).optional(),
});
