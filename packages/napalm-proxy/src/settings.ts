import { flag, integer, type JsonObject, retired, secret, text } from "@spindrift/core";
import * as z from "zod";

const optional = (help: string): z.ZodOptional<typeof text> => text.optional().describe(help);

/** NAPALM's own secrets are text, even when they are all digits. */
const driverArgs = z
  .object({ secret: text.nullish(), enable_password: text.nullish() })
  .catchall(z.json())
  .transform((args) => args as JsonObject);

export const settings = z
  .object({
    proxytype: optional("Always `napalm`"),
    driver: optional("The NAPALM driver: eos, junos, ios, nxos, nxos_ssh, iosxr or a community driver").meta({
      examples: ["eos"],
    }),
    os: optional("Another name for `driver`"),
    host: optional("The device's address. The port goes in `optional_args`").meta({
      examples: ["192.0.2.1"],
    }),
    hostname: optional("Another name for `host`"),
    fqdn: optional("Another name for `host`"),
    ip: optional("Another name for `host`"),
    username: optional("The account to log in with").meta({ examples: ["admin"] }),
    user: optional("Another name for `username`"),
    passwd: secret(optional("The account's password. Leave it out to log in with a key")),
    password: secret(optional("Another name for `passwd`")),
    pass: secret(optional("Another name for `passwd`")),
    timeout: integer.pipe(z.int().positive()).default(60).describe("Seconds to wait for each reply"),
    optional_args: driverArgs.default({}).describe("Handed to the NAPALM driver"),
    always_alive: flag.default(true).describe("Keep the connection open between jobs"),
    provider: optional("A Python module whose `get_network_driver` replaces NAPALM's"),
    napalm_python: optional("The Python interpreter that has NAPALM"),
    multiprocessing: retired("Devices share a pool of workers, and each runs one job at a time."),
  })
  .transform((keys, context) => {
    const required = (key: string, value: string | undefined): string => {
      if (!value) context.addIssue({ code: "custom", path: [key], message: `a device needs "${key}"` });
      return value ?? "";
    };
    const keepalive = keys.always_alive && { keepalive: 5 };
    const optionalArgs: JsonObject = { config_lock: false, ...keepalive, ...keys.optional_args };
    return {
      driver: required("driver", keys.driver || keys.os),
      host: required("host", keys.host || keys.hostname || keys.fqdn || keys.ip),
      username: keys.username || keys.user || "",
      password: keys.passwd || keys.password || keys.pass || "",
      /** Seconds. */
      timeout: keys.timeout,
      optionalArgs,
      alwaysAlive: keys.always_alive,
      provider: keys.provider,
      python: keys.napalm_python,
      /** The keys as the user spelled them, for `__opts__["proxy"]`. */
      written: JSON.parse(JSON.stringify(keys)) as JsonObject,
    };
  });

export type Settings = Readonly<z.output<typeof settings>>;

/** The device as Salt's messages name it. */
export function labelOf({ host, username, optionalArgs }: Settings): string {
  return `${host}${optionalArgs.port ? `:${optionalArgs.port}` : ""} as ${username}`;
}
