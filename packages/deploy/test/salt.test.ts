import { describeWith } from "@spindrift/lab/needs";
import { SALT_VERSIONS, saltTool, startSaltMaster } from "@spindrift/lab/salt";
import { sshdNeeds } from "@spindrift/lab/sshd";
import { expect, onTestFinished, test } from "vitest";
import { createEventBus } from "../src/index.ts";
import { fingerprint } from "../src/keys/pairs.ts";
import { machineNamed, newSshd, read, setUp } from "./support.ts";

for (const version of SALT_VERSIONS) {
  describeWith([...sshdNeeds, saltTool(version)], `Salt ${version}`, () => {
    test("a deployed machine answers the master, which sees it come and go", {
      timeout: 400_000,
    }, async () => {
      const sshd = await newSshd();
      const master = await startSaltMaster(version);
      onTestFinished(master.stop);
      const lab = await setUp({ cloud: "{}", master: read(master.folder, "master") });
      const web = machineNamed("web1");
      const bus = createEventBus(lab.context.config, lab.context.log);

      await lab.deploy(sshd, web, {
        ssh_username: "admin",
        script: master.minionScript,
        minion: master.minion,
        // The minion stops if Salt works out another fingerprint.
        master_finger: fingerprint(read(master.pkiDir, "master.pub")),
      });
      bus.emit("web1", "created", { name: "web1", profile: "web" });
      expect(await master.ping("web1")).toEqual({ web1: true });
      expect((await master.event("salt/cloud/web1/created")).data).toMatchObject({
        event: "created instance",
        profile: "web",
      });
      expect((await master.event("salt/cloud/web1/deploy_script")).data.event).toBe(
        "web1 has been deployed at 127.0.0.1",
      );

      await lab.forget(web);
      bus.emit("web1", "destroyed", { name: "web1" });
      await bus.close();
      expect((await master.event("salt/cloud/web1/destroyed")).data.name).toBe("web1");
      expect(await master.run("salt-key", "--list=accepted")).toEqual({ minions: [] });
      expect(lab.warnings).toEqual([]);
    });
  });
}
