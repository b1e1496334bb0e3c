// An ISO 9660 image (ECMA-119) with a few files in its root. Joliet keeps their lower case and hyphens.

const SECTOR = 2048;
/** Sectors 0 to 15 are unused. Then come the two descriptors and their terminator. */
const FIRST_DESCRIPTOR = 16;
const FIRST_FILE = 25;

/** The same files are listed twice: under plain upper-case names, and under Joliet's. */
interface Tree {
  readonly descriptorType: number;
  /** The little-endian path table; the big-endian one and the root directory follow. */
  readonly firstSector: number;
  encode(text: string): Buffer;
  fileName(name: string): string;
}

const PLAIN: Tree = {
  descriptorType: 1,
  firstSector: 19,
  encode: (text) => Buffer.from(text, "ascii"),
  fileName: (name) => `${name.toUpperCase().replace(/\W/g, "_")}.;1`,
};

const JOLIET: Tree = {
  descriptorType: 2,
  firstSector: 22,
  encode: (text) => Buffer.from(text, "utf16le").swap16(),
  fileName: (name) => name,
};

interface Extent {
  readonly sector: number;
  readonly length: number;
}

/** Most numbers are stored in both byte orders. */
function writeBoth(target: Buffer, offset: number, size: number, value: number): void {
  target.writeUIntLE(value, offset, size);
  target.writeUIntBE(value, offset + size, size);
}

function directoryRecord(name: Buffer, { sector, length }: Extent, isDirectory: boolean): Buffer {
  const record = Buffer.alloc(Math.ceil((33 + name.length) / 2) * 2);
  record[0] = record.length;
  writeBoth(record, 2, 4, sector);
  writeBoth(record, 10, 4, length);
  record.set([70, 1, 1], 18); // 1 January 1970
  record[25] = isDirectory ? 2 : 0;
  writeBoth(record, 28, 2, 1);
  record[32] = name.length;
  name.copy(record, 33);
  return record;
}

function beginDescriptor(image: Buffer, sector: number, type: number): Buffer {
  const descriptor = image.subarray(sector * SECTOR, (sector + 1) * SECTOR);
  descriptor[0] = type;
  descriptor.write("CD001\x01", 1, "ascii");
  return descriptor;
}

function writeTree(
  image: Buffer,
  tree: Tree,
  label: string,
  files: readonly (Extent & { name: string })[],
): void {
  const root = { sector: tree.firstSector + 2, length: SECTOR };
  const self = directoryRecord(Buffer.of(0), root, true);
  const parent = directoryRecord(Buffer.of(1), root, true);
  const records = files.map((file) => directoryRecord(tree.encode(tree.fileName(file.name)), file, false));
  Buffer.concat([self, parent, ...records]).copy(image, root.sector * SECTOR);

  const little = image.subarray(tree.firstSector * SECTOR);
  const big = little.subarray(SECTOR);
  little.set([1, 0, root.sector, 0, 0, 0, 1, 0]);
  big.set([1, 0, 0, 0, 0, root.sector, 0, 1]);

  const descriptor = beginDescriptor(image, FIRST_DESCRIPTOR + tree.descriptorType - 1, tree.descriptorType);
  descriptor.fill(tree.encode(" "), 8, 72).fill(tree.encode(" "), 190, 813);
  tree.encode(label).copy(descriptor, 40);
  writeBoth(descriptor, 80, 4, image.length / SECTOR);
  if (tree === JOLIET) descriptor.write("%/E", 88, "ascii");
  writeBoth(descriptor, 120, 2, 1); // one volume in the set
  writeBoth(descriptor, 124, 2, 1); // and this is the first
  writeBoth(descriptor, 128, 2, SECTOR);
  writeBoth(descriptor, 132, 4, 10); // the bytes in a path table
  descriptor.writeUInt32LE(tree.firstSector, 140);
  descriptor.writeUInt32BE(tree.firstSector + 1, 148);
  self.copy(descriptor, 156);
  for (const date of [813, 830, 847, 864]) descriptor.fill("0", date, date + 16);
  descriptor[881] = 1;
}

/** Readers look ahead, and some give up on an image too short for that. */
const PADDING_SECTORS = 32;

/** The directory is one sector, which holds about twenty short names. */
export function buildIso(label: string, contents: Readonly<Record<string, Buffer>>): Buffer {
  let next = FIRST_FILE;
  const files = Object.entries(contents)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, data]) => {
      const file = { name, data, sector: next, length: data.length };
      next += Math.ceil(file.length / SECTOR);
      return file;
    });
  const image = Buffer.alloc((next + PADDING_SECTORS) * SECTOR);
  writeTree(image, PLAIN, label, files);
  writeTree(image, JOLIET, label, files);
  beginDescriptor(image, FIRST_DESCRIPTOR + 2, 255);
  for (const { data, sector } of files) data.copy(image, sector * SECTOR);
  return image;
}
