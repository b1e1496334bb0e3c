// The smallest guest that can be shut down politely. It is up within a second and has no network.

// biome-ignore format: one instruction to a line
const PROGRAM = [
  0xba, 0x02, 0x06, //       mov dx, 0x602   ACPI's enable register
  0xb8, 0x00, 0x01, //       mov ax, 0x100   the power button
  0xef,             //       out dx, ax
  0xba, 0x00, 0x06, //       mov dx, 0x600   the status register
  0xfb,             //       sti
  0xf4,             // wait: hlt             until the next timer tick
  0xed,             //       in ax, dx
  0xf6, 0xc4, 0x01, //       test ah, 1
  0x74, 0xf9,       //       jz wait
  0xba, 0x04, 0x06, //       mov dx, 0x604   the control register
  0xb8, 0x00, 0x20, //       mov ax, 0x2000  power off
  0xef,             //       out dx, ax
  0xf4,             // end:  hlt
  0xeb, 0xfd,       //       jmp end
];

/** A raw disk of 1 MiB that boots under BIOS and waits for the power button. The domain needs `<acpi/>`. */
export function bootSectorDisk(): Buffer {
  const disk = Buffer.alloc(2 ** 20);
  disk.set(PROGRAM);
  disk.set([0x55, 0xaa], 510);
  return disk;
}
