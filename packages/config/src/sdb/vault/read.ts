// Finds the secret and the key that an address means, in a KV engine of either version.
import { anyMapping, isConfigError, suggest } from "@spindrift/core";
import { parseJson, type Reply, tryJson } from "@spindrift/http";
import * as z from "zod";
import { given, type Mapping } from "../../tree.ts";
import { descend, type Found, fail, type Lookup, readJson } from "../backend.ts";
import { escapePath, unlessSilent } from "../server.ts";
import { openApi } from "./api.ts";
import { openSession } from "./login.ts";
import { readVaultSettings } from "./settings.ts";

const mountSchema = z.object({
  data: z.object({ path: z.string(), options: z.object({ version: z.string().optional() }).nullish() }),
});
const version1 = z.object({ data: anyMapping });
const version2 = z.object({ data: version1 });
/** Vault's own 404: nothing was ever there, or its latest version is deleted. */
const nothingThere = z.union([
  z.object({ errors: z.tuple([]) }),
  z.object({ data: z.object({ data: z.null() }) }),
]);

interface Mount {
  /** It ends in a slash. */
  readonly path: string;
  readonly isVersion2: boolean;
}

export async function readVault(lookup: Lookup): Promise<Found> {
  const { key: written, option, at, globals, answers, stores } = lookup;
  const settings = await readVaultSettings(lookup);
  const { api, session } = stores.connection(["vault", settings], () => {
    const api = openApi(globals, settings);
    const session = openSession(api, settings);
    return { api, session, close: session.close };
  });

  function ask(path: string): Promise<Reply> {
    // A login that is refused is not tried again within a command, since Vault locks a role out after five.
    const refusal = answers(["vault", settings], (): { error?: unknown } => ({}));
    return answers(["vault", settings, path], async () => {
      const escaped = escapePath(path);
      if (refusal.error) throw refusal.error;
      try {
        return await unlessSilent(lookup, settings.url, () => session.read(escaped));
      } catch (error) {
        if (isConfigError(error)) refusal.error = error;
        throw error;
      }
    });
  }

  async function askMount(path: string): Promise<Mount | undefined> {
    const reply = await ask(`sys/internal/ui/mounts/${path}`);
    // As in Salt, an engine that does not say what it is counts as version 1. The read then tells what is wrong.
    if (reply.status >= 400 && reply.status < 500) return undefined;
    const { data } = reply.status === 200 ? parseJson(reply, mountSchema) : api.refuse(reply);
    return { path: data.path, isVersion2: data.options?.version === "2" };
  }

  async function mountOf(path: string): Promise<Mount | undefined> {
    const likely = await answers(["vault mount", settings, path.split("/")[0]], () => askMount(path));
    return likely && `${path}/`.startsWith(likely.path) ? likely : askMount(path);
  }

  async function secretAt(path: string): Promise<Mapping | "absent" | "denied"> {
    const mount = await mountOf(path);
    if (mount?.path === `${path}/`) return "absent";
    const inner = path.slice(mount?.path.length).replace(/^(meta)?data\//, "");
    const reply = await ask(mount?.isVersion2 ? `${mount.path}data/${inner}` : path);
    if (reply.status === 403) return "denied";
    if (reply.status === 404 && tryJson(reply.text, nothingThere)) return "absent";
    if (reply.status !== 200) api.refuse(reply);
    parseJson(reply, mount?.isVersion2 ? version2 : version1);
    const secret = descend(readJson(reply.text, at), mount?.isVersion2 ? ["data", "data"] : ["data"]);
    return secret?.kind === "mapping" ? secret : "absent";
  }

  const deny = (path: string): never =>
    fail(
      `Vault at ${settings.url} denies this token the path ${path}`,
      "Check the path, and that a policy of the token may read it. In KV 2 the policy has data/ after the mount.",
    );

  const whole = written.replace(/^\/+/, "");
  const isOldForm = whole.includes("?");
  const cut = whole.lastIndexOf(isOldForm ? "?" : "/");
  if (cut < 1) fail("it names no key after its path", `Write sdb://${lookup.profile}/PATH/KEY.`);
  const [path, key] = [whole.slice(0, cut).replace(/\/+$/, ""), whole.slice(cut + 1)];

  const secret = await secretAt(path);
  const found = typeof secret === "string" ? undefined : key === "" ? secret : given(secret, key);
  if (found) return found;

  // The address may name a whole secret. To Salt, `PATH?optional` is that secret's key "optional".
  const mayBeKey = option === "optional";
  const mayBeWhole = secret === "absent";
  if (!isOldForm && key !== "" && (mayBeWhole || mayBeKey)) {
    const named = await secretAt(whole);
    const meant = typeof named === "string" ? undefined : mayBeKey && given(named, option);
    if (meant) return meant;
    if (mayBeWhole && typeof named !== "string") return named;
    // Unless it is the only secret that the address could mean, one that may not be read is taken not to be meant.
    if (named === "denied" && (await mountOf(path))?.path === `${path}/`) deny(whole);
  }
  if (secret === "denied") return deny(path);
  if (secret === "absent") return { advice: `Vault has no secret at ${path}, so check the path` };
  const near = suggest(key, secret.entries.keys())?.replace(/^Did you mean|\?$/g, "");
  return { advice: `The secret ${path} has no key "${key}"${near ? `, but has${near}` : ""}` };
}
