import { randomUUID } from "node:crypto";
import { isDriverError, type JsonObject, type Operation, overlay } from "@spindrift/core";
import type { DeployContext, DeployRequest, Reachable } from "@spindrift/engine";
import { checkMinionId } from "./check.ts";
import type { ScriptSource } from "./download.ts";
import { createEventBus } from "./events.ts";
import { uploadFileMap } from "./file-map.ts";
import { type Installation, installSalt, runPreflight } from "./install.ts";
import { type Job, runLogged, step, type Task, tidy } from "./job.ts";
import { deploymentFile } from "./keys/ownership.ts";
import { maskLine } from "./line-secrets.ts";
import { findMaster } from "./masters.ts";
import { findScript, renderScript, wantsScript } from "./script.ts";
import { readSettings } from "./settings.ts";
import { connect } from "./ssh/connect.ts";
import type { Connection } from "./ssh/login.ts";
import { createRemote, EXIT_CODE } from "./ssh/remote.ts";
import type { Reader } from "./ssh/shells.ts";
import { openTranscript } from "./transcript.ts";
import { isEscapedForSalt, joinWords, quote } from "./words.ts";

export interface Order extends Operation, Pick<DeployRequest, "isGone"> {
  readonly name: string;
  readonly target: Reachable;
  /** The driver, provider and profile. */
  readonly origin: JsonObject;
  readonly master: Reachable | undefined;
  readonly bootstrapScript: ScriptSource;
}

type ScriptText = Installation["script"];

async function loadScript(
  { context, settings, name, target, signal }: Task,
  order: Order,
): Promise<ScriptText> {
  const local = await findScript(context, settings);
  if (local)
    return (inputs) => renderScript(context, local, overlay(target.settings, order.origin, { name }), inputs);
  const text = await order.bootstrapScript(context, settings.bootstrap_script_url, signal);
  return () => Promise.resolve(text);
}

/** For the commands whose failure, as in Salt, does not fail the machine. */
async function runLeniently(job: Job, title: string, line: string, reader: Reader = "sh"): Promise<void> {
  try {
    await step(job, title, () => runLogged(job, line, { reader }));
  } catch (error) {
    if (!isDriverError(error) || error.code !== EXIT_CODE) throw error;
    job.context.log.warn(`${job.name}: going on after a failure while ${title}. See ${job.transcript.path}`);
  }
}

/** Where only root may write, sudo makes it, in the very words of Salt that a sudoers file may insist on. */
async function makeWorkDirectory({ remote, folder, signal }: Job): Promise<void> {
  const path = quote(folder);
  try {
    await remote.run(`mkdir -p "$(dirname ${path})" && mkdir -m 700 ${path}`, { signal, asUser: true });
  } catch (error) {
    if (!remote.usesSudo || !isDriverError(error) || error.code !== EXIT_CODE) throw error;
    const make = `( mkdir -p -m 700 '${folder.replaceAll("'", `'\\''`)}' )`;
    for (const words of [
      ["sh", "-c", make],
      ["chown", remote.username, folder],
    ])
      await remote.run(joinWords(words), { signal, reader: "arguments" });
  }
}

async function deployFiles(job: Job, order: Order, script: ScriptText | undefined): Promise<JsonObject> {
  const { settings, remote, folder } = job;
  const { file_map } = settings;
  try {
    await step(job, "making the work directory", () => makeWorkDirectory(job));
    const result = file_map ? await step(job, "uploading file_map", () => uploadFileMap(job, file_map)) : {};
    if (script) {
      const master = await findMaster(job, order.master);
      await installSalt(job, { master, script, origin: order.origin, isGone: order.isGone }).finally(() =>
        master.close?.(),
      );
    } else {
      await runPreflight(job);
    }
    return result;
  } finally {
    if (!settings.keep_tmp) {
      await tidy(job, `remove ${folder}`, async (limit) => {
        // Sudo is needed only for what a script left there, and may be the very thing that failed.
        const line = `rm -rf ${quote(folder)}`;
        await remote
          .run(line, { signal: limit, asUser: true })
          .catch(() => remote.run(line, { signal: limit, reader: "arguments" }));
      });
    }
  }
}

async function runAfterwards(job: Job): Promise<void> {
  const { sync_after_install: sync, start_action: action, make_minion, inline_script } = job.settings;
  if (wantsScript(job.settings) && make_minion) {
    if (sync)
      await runLeniently(
        job,
        `syncing ${sync}`,
        joinWords(["salt-call", `saltutil.sync_${sync}`]),
        "arguments",
      );
    if (action)
      await step(job, "running start_action", () =>
        runLogged(job, `salt-call ${action}`, { reader: "arguments" }),
      );
  }
  for (const [index, line] of inline_script.entries()) {
    const title = `running line ${index + 1} of inline_script`;
    if (isEscapedForSalt(line)) await runLeniently(job, title, `sh -c "( ${line} )"`, "arguments");
    else await runLeniently(job, title, line);
  }
}

/** What Salt calls `deploy_kwargs`, from a fixed list of settings, none of which is a secret by its key. */
function describeDeploy(
  { context, name, settings, folder, remote }: Job,
  { host, port, username }: Connection,
): JsonObject {
  const { script, script_args = "", tty, keep_tmp, make_master, make_minion } = settings;
  return {
    name,
    host,
    port,
    username,
    script,
    // An echo of a command line is masked as a log is.
    script_args: maskLine(script_args, context.mask),
    tmp_dir: folder,
    sudo: remote.usesSudo,
    tty,
    keep_tmp,
    make_master,
    make_minion,
  };
}

export async function deploy(context: DeployContext, order: Order): Promise<JsonObject> {
  const { name, target, signal, progress } = order;
  const settings = readSettings(context, target.settings);
  checkMinionId(name, settings);
  const record = deploymentFile(context.config, target.machine);
  await record.write((await record.read()) ?? {});

  const transcript = openTranscript(context, name, target.machine);
  const task: Task = { context, name, target, settings, transcript, signal, progress };
  const bus = createEventBus(context.config, context.log);
  let connection: Connection | undefined;
  try {
    const script = wantsScript(settings)
      ? await step(task, "finding the deploy script", () => loadScript(task, order))
      : undefined;
    connection = await step(task, "logging in", () =>
      connect(context, { target, settings, patient: true, signal, progress }, (ip_address) =>
        bus.emit(name, "waiting_for_ssh", { ip_address }),
      ),
    );
    const folder = `${settings.tmp_dir.replace(/(?<=.)\/+$/, "")}-${randomUUID()}`;
    const job: Job = { ...task, folder, remote: createRemote(connection, settings) };
    const kwargs = describeDeploy(job, connection);

    if (settings.deploy) bus.emit(name, "deploying", { kwargs });
    const files = settings.deploy ? await deployFiles(job, order, script) : {};
    await runAfterwards(job);
    await record.write({ accepted: (await record.read())?.accepted });
    if (settings.deploy) bus.emit(name, "deploy_script", { name, host: connection.host });
    transcript.write("== done");
    return {
      deployed: settings.deploy,
      ...files,
      ...(settings.show_deploy_args && { deploy_kwargs: kwargs }),
    };
  } finally {
    await connection?.close();
    transcript.close();
    await bus.close();
  }
}
