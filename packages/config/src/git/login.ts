// How git logs in to a remote. Secrets travel in its environment, and nothing may prompt.
import { unescape as decode } from "node:querystring";
import type { Environment } from "@spindrift/core";
import { type Globals, resolveUserPath } from "../paths.ts";
import { refusal } from "../sls/roots.ts";
import type { Remote } from "./remotes.ts";

export interface Login {
  /** With no secret in it. */
  readonly url: string;
  /** For git's `-c`. */
  readonly config: readonly string[];
  /** Options for ssh, as a shell reads them. */
  readonly ssh?: string;
  readonly env: Environment;
}

const HELPER = `!f() { test "$1" != get || printf 'username=%s\\npassword=%s\\n' "$SPINDRIFT_GIT_USER" "$SPINDRIFT_GIT_PASSWORD"; }; f`;
/** ssh also asks this whether to trust an unknown host, and gets no for an answer. */
export const ASKPASS = `#!/bin/sh\ncase $1 in "Enter passphrase"*) printf '%s\\n' "$SPINDRIFT_GIT_PASSPHRASE" ;; *) exit 1 ;; esac\n`;

export function loginOf({ directory, env }: Globals, remote: Remote, address: string): Login {
  const [, scheme = "", userinfo, host = "", path = ""] =
    /^(https?):\/\/(?:(.*)@)?([^/]*)(.*)$/is.exec(address) ?? [];
  if (!scheme) {
    const key = remote.text("privkey");
    const passphrase = remote.text("passphrase");
    return {
      url: address.replace(/^([\w+]+:\/\/[^/:@]*):[^/]*@/, "$1@"),
      config: [],
      // With nobody to ask, ssh would try empty passwords, which can lock an account.
      ssh: `-o PasswordAuthentication=no -o KbdInteractiveAuthentication=no${key ? ' -o IdentitiesOnly=yes -i "$SPINDRIFT_GIT_KEY"' : ""}`,
      env: {
        ...(key && { SPINDRIFT_GIT_KEY: resolveUserPath(directory, key, env) }),
        ...(passphrase && { SSH_ASKPASS_REQUIRE: "force", SPINDRIFT_GIT_PASSPHRASE: passphrase }),
      },
    };
  }
  const url = `${scheme}://${host}${path}`;
  const config = remote.flag("ssl_verify") === false ? ["http.sslVerify=false"] : [];
  const [name, ...rest] = userinfo?.split(":").map((part) => decode(part)) ?? [];
  const user = name ?? remote.text("user");
  const password = rest.length > 0 ? rest.join(":") : remote.text("password");
  if (user === undefined && password === undefined) return { url, config, env: {} };
  if (user === undefined) throw refusal(`${url} has a password and no user`, "Set `user` too.", remote.at);
  if (/[\r\n]/.test(`${user}${password}`))
    throw refusal(`the login to ${url} holds a line break`, "Remove it.", remote.at);
  if (password && rest.length === 0 && scheme.toLowerCase() === "http" && !remote.flag("insecure_auth"))
    throw refusal(
      `${url} would get its password unencrypted`,
      "Use https, or set `insecure_auth: True`.",
      remote.at,
    );
  return {
    url,
    // The user's own helpers would store the password. Ours answers for this host alone.
    config: [
      ...config,
      ...(password ? ["credential.helper="] : []),
      `credential.${scheme}://${host}.helper=${HELPER}`,
    ],
    env: { SPINDRIFT_GIT_USER: user, SPINDRIFT_GIT_PASSWORD: password ?? "" },
  };
}
