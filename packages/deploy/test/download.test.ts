import { createHash } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { describeWith } from "@spindrift/lab/needs";
import { sshdNeeds } from "@spindrift/lab/sshd";
import { expect, onTestFinished, test } from "vitest";
import { createScriptSource } from "../src/download.ts";
import { updateBootstrapScript } from "../src/index.ts";
import { INSTALL, machineNamed, newSshd, read, setUp, signal } from "./support.ts";

const sum = (text) => `${createHash("sha256").update(text).digest("hex")}  bootstrap-salt.sh\n`;
const SCRIPT = `${INSTALL}# {# no template, ½\n`;

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** As on GitHub, a release's files are redirected to a signed address on another origin. */
async function release() {
  const state = { script: SCRIPT, checksum: sum(SCRIPT), status: 200, requests: 0 };
  const assets = await serve(({ url }, response) => {
    state.requests++;
    response.writeHead(url.endsWith("?sig=a%2Fb%20c") ? state.status : 403);
    response.end(url.includes(".sha256") ? state.checksum : state.script);
  });
  const site = await serve(({ url }, response) =>
    response.writeHead(302, { location: `${assets}${url}?sig=a%2Fb%20c` }).end(),
  );
  const url = `${site}/bootstrap-salt.sh`;
  return { state, url, lab: await setUp({}, { bootstrap_script_url: url }) };
}

test("many machines share one download, and a damaged copy is fetched again", async () => {
  const { state, url, lab } = await release();
  const source = createScriptSource();
  expect(await Promise.all([1, 2, 3].map(() => source(lab.context, url, signal)))).toEqual([
    SCRIPT,
    SCRIPT,
    SCRIPT,
  ]);
  expect(state.requests).toBe(2);
  const { path, changed } = await updateBootstrapScript(lab.context, { signal });
  expect(changed).toBe(false);
  writeFileSync(path, read(path).replace("set -e", "set +e"));
  expect(await source(lab.context, url, signal)).toBe(SCRIPT);
});

test("an update replaces the copy", async () => {
  const { state, url, lab } = await release();
  await updateBootstrapScript(lab.context, { signal });
  Object.assign(state, { script: "#!/bin/sh\n", checksum: sum("#!/bin/sh\n") });
  expect(await updateBootstrapScript(lab.context, { signal })).toMatchObject({ changed: true });
  expect(await createScriptSource()(lab.context, url, signal)).toBe("#!/bin/sh\n");
});

test.each([
  ["a web page with a matching checksum", { script: "<html>", checksum: sum("<html>") }, "not a script"],
  ["a wrong checksum", { script: "#!/bin/sh\n" }, "not the published"],
  ["a web page for a checksum", { checksum: "<html>" }, "holds no checksum"],
  ["a missing file", { status: 404 }, "404"],
  ["an endless file", { script: "#!".repeat(5_000_000) }, "cannot be fetched"],
])("%s never replaces a good copy", async (_, change, message) => {
  const { state, url, lab } = await release();
  await updateBootstrapScript(lab.context, { signal });
  Object.assign(state, change);
  await expect(updateBootstrapScript(lab.context, { signal })).rejects.toThrow(message);
  expect(await createScriptSource()(lab.context, url, signal)).toBe(SCRIPT);
});

describeWith(sshdNeeds, "the default script", () => {
  test("is downloaded and run", async () => {
    const [{ url, lab }, sshd] = [await release(), await newSshd()];
    await lab.deploy(sshd, machineNamed("web"), { script: null, bootstrap_script_url: url });
    expect(read(sshd.etc, "salt/pki/minion/minion.pub")).toBe(read(lab.directory, "pki/minions/web"));
  });
});
