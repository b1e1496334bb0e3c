import { expect, test } from "vitest";
import { readNotes, writeNotes } from "../src/model/notes.ts";

const STORED = `Mine.

[spindrift-v1 vmid=105 birth=9f2c to=pve2 owes=cipassword mark=spindrift/1 name=web1]
[spindrift-v1 pool=ci]
[spindrift-v1 set=net0.tag,tags.web]
[spindrift-v1 cloned=efidisk0,scsi0]`;

test("notes are read and written in the form that guests already have", () => {
  const notes = {
    text: "Mine.",
    meta: {
      vmid: 105,
      birth: "9f2c",
      to: "pve2",
      owes: "cipassword",
      pool: "ci",
      set: ["net0.tag", "tags.web"],
      cloned: ["efidisk0", "scsi0"],
      mark: "spindrift/1 name=web1",
    },
  };
  expect(writeNotes(notes)).toBe(STORED);
  expect(readNotes(105, STORED)).toEqual(notes);
  expect(readNotes(105, `${STORED}\n`.replaceAll("\n", "\r\n"))).toEqual(notes);
  expect(readNotes(106, STORED)).toEqual({ text: "Mine." });
});
