import { constants, generateKeyPairSync, publicEncrypt } from "node:crypto";
import { join } from "node:path";
import { IMAGES } from "@spindrift/ec2-sim";
import { scratch } from "@spindrift/lab/scratch";
import { describe, expect, test } from "vitest";
import { open, sent } from "../support.ts";

const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 });
const pem = ({ privateKey }) => privateKey.export({ type: "pkcs1", format: "pem" });

export function describeCommands(sim) {
  describe("actions and functions", () => {
    test("power, monitoring and console", async () => {
      const aws = open(sim());
      const machine = await aws.create("web1");
      expect(await aws.act(machine, "stop")).toMatchObject([
        { instanceId: machine.id, previousState: { code: "16", name: "running" } },
      ]);
      expect(await aws.act(machine, "start")).toMatchObject([{ previousState: { name: "stopped" } }]);
      expect(await aws.act(machine, "reboot")).toEqual({ Reboot: "Complete" });
      expect(await aws.act(machine, "enable_term_protect")).toBe(await aws.act(machine, "show_term_protect"));
      expect(await aws.act(machine, "show_detailed_monitoring")).toEqual({ state: "disabled" });
      expect(await aws.act(machine, "enable_detailed_monitoring")).toEqual({
        state: expect.stringMatching(/enabled|pending/),
      });
      expect(await aws.act(machine, "disable_detailed_monitoring")).toEqual({
        state: expect.stringMatching(/disabl/),
      });
      expect((await aws.act(machine, "get_console_output")).output_decoded).toContain("Linux version");
    });

    test("tags and names", async () => {
      const aws = open(sim());
      const machine = await aws.create("web1");
      const keys = (tags) => tags.map(({ key }) => key).sort();
      expect(keys(await aws.act(machine, "set_tags", { a: 1, b: "" }))).toEqual([
        "Name",
        "a",
        "b",
        "spindrift",
      ]);
      expect(keys(await aws.act(machine, "del_tags", { tags: "a,b" }))).toEqual(["Name", "spindrift"]);
      expect(await aws.call("set_tags", { resource_id: machine.id, c: "d" })).toContainEqual({
        ...{ resourceId: machine.id, resourceType: "instance", key: "c", value: "d" },
      });
      expect(await aws.call("del_tags", { instance_id: machine.id, tags: "c" })).toEqual(
        await aws.act(machine, "get_tags"),
      );
      expect(() => aws.act(machine, "del_tags", { tags: "spindrift" })).toThrow(/own tags/);
      expect(() => aws.act(machine, "set_tags", { spindrift: "x" })).toThrow(/reserved/);

      await aws.act(machine, "rename", { newname: "web2" });
      expect(await aws.call("show_instance", { name: "web2" })).toMatchObject({
        instanceId: machine.id,
        name: "web2",
      });
      await expect(aws.call("show_instance", { name: "web1" })).rejects.toMatchObject({ kind: "not-found" });
      await aws.create("web2");
      await expect(aws.call("show_instance", { name: "web2" })).rejects.toMatchObject({ kind: "conflict" });
    });

    test("volumes", async () => {
      const aws = open(sim());
      const machine = await aws.create("web1", { availability_zone: "us-east-1a" });
      const made = await aws.call("create_volume", { zone: "us-east-1a", tags: "{Use: data}" });
      expect(made).toMatchObject({ size: "10", tags: [{ key: "Use", value: "data" }] });
      const volume = { volume_id: made.volumeId };
      await aws.act(machine, "attach_volume", { ...volume, device: "/dev/sdf" });
      expect(await aws.call("show_volume", volume)).toMatchObject([[{ status: "in-use" }], `${sim().url}/`]);
      expect(await aws.act(machine, "delvol_on_destroy", volume)).toEqual([
        { ...volume, device_name: "/dev/sdf", deleteOnTermination: "true" },
      ]);
      expect(await aws.act(machine, "keepvol_on_destroy", { device: "/dev/sdf" })).toMatchObject([
        { deleteOnTermination: "false" },
      ]);
      await aws.act(machine, "detach_volume", volume);
      await aws.call("delete_volume", volume);
      await expect(aws.call("describe_volumes", volume)).rejects.toMatchObject({ kind: "not-found" });

      expect(
        await aws.act(machine, "create_attach_volumes", { volumes: "[{size: 5, device: /dev/sdh}]" }),
      ).toEqual([expect.stringMatching(/^vol-\w+ attached to i-\w+ \(aka web1\) as device \/dev\/sdh$/)]);
    });

    test("snapshots and images", async () => {
      const aws = open(sim());
      const { volumeId } = await aws.call("create_volume", { zone: "us-east-1a" });
      const { snapshotId } = await aws.call("create_snapshot", {
        volume_id: volumeId,
        description: "nightly",
      });
      const [[copy]] = await aws.call("copy_snapshot", {
        source_region: "us-east-1",
        source_snapshot_id: snapshotId,
      });
      const [both] = await aws.call("describe_snapshots", {
        snapshot_id: `${snapshotId},${copy.snapshotId}`,
      });
      expect(both).toMatchObject([{ description: "nightly" }, { snapshotId: copy.snapshotId }]);
      await aws.call("delete_snapshot", { snapshot_id: copy.snapshotId });
      await expect(aws.call("describe_snapshots", { snapshot_id: copy.snapshotId })).rejects.toMatchObject({
        kind: "not-found",
      });

      const { imageId } = await aws.call("register_image", {
        ami_name: "mine",
        snapshot_id: snapshotId,
        root_device_name: "/dev/xvda",
      });
      expect(await aws.call("show_image", { image: imageId })).toMatchObject([{ name: "mine" }]);
      expect(Object.keys(await aws.call("images"))).toEqual([IMAGES.older.id, IMAGES.newer.id]);
    });

    test("sizes and locations", async () => {
      const aws = open(sim());
      expect((await aws.call("locations"))["eu-west-1"]).toEqual({
        name: "eu-west-1",
        endpoint: "ec2.eu-west-1.amazonaws.com",
      });
      expect((await aws.call("sizes")).t3["t3.micro"]).toEqual({
        id: "t3.micro",
        cores: "2",
        disk: "EBS",
        ram: "1 GiB",
      });
    });

    test("key pairs", async () => {
      const aws = open(sim());
      const [[made]] = await aws.call("create_keypair", { keyname: "ops" });
      expect(made.keyMaterial).toContain("PRIVATE KEY");
      await aws.call("delete_keypair", { keyname: "ops" });
      const folder = scratch({
        "id.pub": `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"A".repeat(43)}\n`,
        id: made.keyMaterial,
      });
      await expect(aws.call("import_keypair", { keyname: "ops", file: join(folder, "id") })).rejects.toThrow(
        /was not sent/,
      );
      await aws.call("import_keypair", { keyname: "ops", file: join(folder, "id.pub") });
      expect(sent(sim(), "ImportKeyPair")).toHaveLength(1);
      expect((await aws.call("show_keypair", { keyname: "ops" }))[0]).toMatchObject([{ keyName: "ops" }]);
    });

    test("a Windows password is decrypted by its own key only", async () => {
      const aws = open(sim());
      const machine = await aws.create("win1");
      const pair = newKey();
      const data = publicEncrypt(
        { key: pair.publicKey, padding: constants.RSA_PKCS1_PADDING },
        Buffer.from("Pa$$w0rd"),
      );
      const reply = `<GetPasswordDataResponse><passwordData>\n${data.toString("base64")}\n</passwordData></GetPasswordDataResponse>`;
      sim().inject({ action: "GetPasswordData", effect: { rewrite: () => reply } });
      const key_file = join(scratch({ key: pem(pair) }), "key");
      expect((await aws.act(machine, "get_password_data", { key_file })).password).toBe("Pa$$w0rd");
      await expect(aws.act(machine, "get_password_data", { key: pem(newKey()) })).rejects.toThrow(
        /does not decrypt/,
      );
    });
  });
}
