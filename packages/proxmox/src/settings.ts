import { flag, integer, local, secret, text } from "@spindrift/core";
import { caFileSetting, fingerprintSetting } from "@spindrift/http";
import * as z from "zod";

const seconds = integer.pipe(z.number().positive());

export const settings = z
  .object({
    url: z
      .string()
      .describe(
        "Any node: a host name, which gets port 8006, or an address such as https://pve1:8006, used as written",
      ),
    port: integer.pipe(z.number().min(1).max(65535)).optional().describe("When `url` has none. Default 8006"),
    user: local(
      z
        .string()
        .optional()
        .describe("The login, as name@realm")
        .meta({ examples: ["spindrift@pve"] }),
    ),
    token: secret(z.string().trim())
      .optional()
      .describe("An API token of that user, as TOKENID=SECRET or the whole name@realm!TOKENID=SECRET")
      .meta({ examples: ["TOKENID=SECRET"] }),
    password: secret(text)
      .optional()
      .describe(
        "The user's password, when there is no token. Two-factor logins need a token. No guest is ever given it",
      ),
    verify_ssl: flag.default(true).describe("Whether to check the server's certificate. False accepts any"),
    ca_file: caFileSetting,
    fingerprint: fingerprintSetting,
    default_host: text.optional().describe("The node for machines that name none, or `auto`"),
    task_timeout: seconds.default(3600).describe("Seconds to wait for a task, such as a full clone"),
    lock_timeout: seconds.default(60).describe("Seconds to wait for a guest that someone else has locked"),
    shutdown_timeout: seconds.default(60).describe("Seconds that a guest is given to shut down"),
  })
  .transform(({ url, port, user, token, password, ...rest }, context) => {
    const refuse = (key: string, message: string): never => {
      context.addIssue({ code: "custom", path: [key], message });
      return z.NEVER;
    };
    const baseUrl = baseUrlOf(url, port) ?? refuse("url", "expected a host name, or https://HOST:8006");
    const login = ((): Credentials => {
      if (token?.match(WHOLE_TOKEN)) return { token };
      if (!user?.includes("@")) return refuse("user", "expected name@realm, such as spindrift@pve");
      if (token === undefined) {
        return password === undefined ? refuse("token", "set `token` or `password`") : { user, password };
      }
      const whole = `${user}${user.includes("!") ? "=" : "!"}${token}`;
      return WHOLE_TOKEN.test(whole) ? { token: whole } : refuse("token", "expected TOKENID=SECRET");
    })();
    return { ...rest, baseUrl, login };
  });

export type Settings = z.output<typeof settings>;

export type Credentials = { readonly token: string } | { readonly user: string; readonly password: string };

const WHOLE_TOKEN = /^[^\s!]+@[^\s!=]+![^\s!=]+=[^\s=]+$/;

function baseUrlOf(written: string, port: number | undefined): string | undefined {
  const bare = !written.includes("://");
  const address = bare
    ? `https://${/^[\da-f]*(:[\da-f]*){2,}$/i.test(written) ? `[${written}]` : written}`
    : written;
  if (!/^https?:/i.test(address) || !URL.canParse(address)) return undefined;
  const url = new URL(address);
  // A whole address with no port means a reverse proxy on the scheme's own.
  if (!/\/\/[^/]*:\d+(\/|$)/.test(address) && (bare || port)) url.port = String(port ?? 8006);
  return `${url.origin}${url.pathname.replace(/(\/api2\/json)?\/?$/, "")}/api2/json`;
}

/** Salt's two drivers print different shapes. Only the extension knew tokens, and it knew nothing else. */
export function isSaltext({ login }: Settings): boolean {
  return "token" in login;
}
