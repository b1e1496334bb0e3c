// Paths on the host, which is not the machine that we run on.
import { posix } from "node:path";

export function tidyPath(path: string): string {
  return path.startsWith("/") ? posix.resolve(path) : path;
}

export function isDevicePath(path: string): boolean {
  return path.startsWith("/dev/") && !path.startsWith("/dev/shm/");
}

export const isFile = (location: string): boolean => location.startsWith("/") && !isDevicePath(location);
