import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { accepts, type Daemon, freePort, startDaemon } from "./daemon.ts";

const HOME = join(import.meta.dirname, "../../../.cache/temporal");
const PROGRAM = join(HOME, "bin/temporal");

/** The program, as a need of tests. This file imports no test runner, since benchmarks use it too. */
export const temporalProgram: { readonly path: string; readonly remedy: string | undefined } = {
  path: PROGRAM,
  remedy: existsSync(PROGRAM)
    ? undefined
    : "micromamba create -y -p .cache/temporal -c conda-forge temporalio-cli=1.7.0",
};

export interface TemporalServer {
  readonly address: string;
  /** Kills the server. What it had stored stays, if it is `durable`. */
  kill(): Promise<void>;
  restart(): Promise<void>;
  close(): Promise<void>;
}

/** Temporal's development server on loopback, with the namespaces `default` and `other`. */
export async function startTemporal({ durable = false } = {}): Promise<TemporalServer> {
  if (temporalProgram.remedy) throw new Error(`Temporal is not installed. Run: ${temporalProgram.remedy}`);
  const folder = mkdtempSync(join(tmpdir(), "spindrift-temporal-"));
  const port = await freePort();
  const args = [
    ...["server", "start-dev", "--headless", "--disable-config-file", "--namespace", "other"],
    ...["--ip", "127.0.0.1", "--port", String(port)],
    // Otherwise it asks its makers about new versions.
    ...["--dynamic-config-value", "frontend.enableServerVersionCheck=false"],
    ...(durable ? ["--db-filename", join(folder, "temporal.db")] : []),
  ];
  let daemon: Daemon;

  async function restart(attempts = 3): Promise<void> {
    daemon = startDaemon(PROGRAM, args, { HOME: folder, TEMPORAL_VERSION_CHECK_DISABLED: "1" });
    try {
      // Its banner alone is no proof that it listens.
      await daemon.until(() => /Server: +\S+:\d+/.test(daemon.output()) && accepts(port));
    } catch (error) {
      await daemon.stop();
      if (attempts === 1) throw error;
      // It picks ports of its own, which a test beside it may take first.
      console.error(error);
      await restart(attempts - 1);
    }
  }
  await restart();
  return {
    address: `127.0.0.1:${port}`,
    kill: () => daemon.stop(),
    restart: () => restart(),
    async close() {
      await daemon.stop();
      rmSync(folder, { recursive: true });
    },
  };
}
