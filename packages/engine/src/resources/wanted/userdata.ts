import { isUtf8 } from "node:buffer";
import { basename } from "node:path";
import { type MachineConfig, placeVariables, renderTemplate, requireUsable } from "@spindrift/config";
import {
  type Diagnostic,
  decodeText,
  describeError,
  isConfigError,
  type JsonObject,
  overlay,
  pickMembers,
  readBytes,
} from "@spindrift/core";
import type { Session } from "../../runtime/session.ts";
import type { KeySet } from "../../runtime/settings/key-set.ts";

const SPOILT_BY_EDITOR = /^(\xEF\xBB\xBF|\xFF\xFE|\xFE\xFF.)#|^#![^\n]*\r\n/;
/** cloud-init may first run a template of its own. */
const CLOUD_CONFIG = /^\s*(## *template: *jinja\s*)?#cloud-config/i;

interface WithUserdata {
  /** If there are `bytes`, `userdata` holds them in base64. */
  readonly values: JsonObject;
  /** The content of a file that is not text. */
  readonly bytes?: Buffer;
}

/** Reads `userdata_file` into `userdata`, and renders that if `userdata_template` asks. Adds to `diagnostics`. */
export async function withUserdata(
  session: Session,
  { settings, name, at }: MachineConfig,
  { values, specKeys }: { readonly values: JsonObject; readonly specKeys: KeySet },
  diagnostics: Diagnostic[],
): Promise<WithUserdata> {
  const { userdata_file: file, userdata_template: renderer } = values;
  const rest = pickMembers(values, (key) => key !== "userdata_file" && key !== "userdata_template");
  const refuse = (key: string, cause: string, hint?: string): WithUserdata => {
    const message = `"${key}": ${cause}`;
    diagnostics.push({ severity: "error", key, at: settings.origin([key]) ?? at, message, hint });
    return { values: rest };
  };
  if (file !== undefined && typeof file !== "string") return refuse("userdata_file", "expected a path");
  if (file && /^https?:\/\//i.test(file)) {
    if (specKeys.known.has("userdata_file")) return { values };
    const hint = `Name a local file. For cloud-init, that file can be "#include" with the URL on the next line.`;
    return refuse("userdata_file", "this driver cannot send a URL", hint);
  }
  if (renderer && renderer !== "jinja") return refuse("userdata_template", `the only renderer is "jinja"`);

  try {
    const path = file && session.resolvePath(requireUsable(file));
    const content = path ? readBytes(path) : undefined;
    if (content && !renderer) {
      if (SPOILT_BY_EDITOR.test(content.toString("latin1", 0, 256))) {
        const message = `${path} is sent as it is, with a byte order mark or Windows line ends that cloud-init cannot run`;
        const hint =
          "Unless the guest is Windows, save it as UTF-8 without the mark and with Unix line ends.";
        const at = { file: String(path) };
        diagnostics.push({ severity: "warning", key: "userdata_file", at, message, hint });
      }
      if (!isUtf8(content))
        return { values: overlay(rest, { userdata: content.toString("base64") }), bytes: content };
      return { values: overlay(rest, { userdata: content.toString() }) };
    }
    const source = path && content ? decodeText(content, path) : rest.userdata;
    if (typeof source !== "string" || !renderer) return { values: rest };
    const vm = overlay(rest, { name });
    const place = { env: "base", sls: "", path: basename(path || "userdata"), file: path || "userdata" };
    const userdata = await renderTemplate(session.config, {
      source,
      name: place.file,
      variables: overlay(placeVariables(place), { vm }),
      // Salt has no `vm` here, and lays the machine's settings over `opts`.
      opts: vm,
      // A setting may have come as an argument, from someone who has no shell on this host.
      sealed: path
        ? undefined
        : "user data that is written in a setting cannot use this host's files and programs. Move it to a userdata_file",
      conceal: session.fileSecrets.conceal,
      warn: session.report,
      isYaml: (text) => CLOUD_CONFIG.test(text),
    });
    return { values: overlay(rest, { userdata }) };
  } catch (error) {
    if (!isConfigError(error)) return refuse(file ? "userdata_file" : "userdata", describeError(error));
    // The setting's own line is more use than the name of a file that is not there.
    const [{ at: where, message, hint } = { message: "" }] = error.diagnostics;
    if (error.cause && where) return refuse("userdata_file", `${where.file}: ${message}`, hint);
    diagnostics.push(...error.diagnostics);
    return { values: rest };
  }
}
