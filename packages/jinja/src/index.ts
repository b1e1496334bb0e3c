export { isTemplateError, TemplateError } from "./errors.ts";
export type {
  HostFunction,
  HostObject,
  HostTyped,
  HostUndefined,
  RenderOptions,
  Respelling,
  TemplateInput,
  TemplateSource,
} from "./host.ts";
export { hostFunction, hostObject, hostTyped, hostUndefined } from "./host.ts";
export { whyMissing } from "./library/library.ts";
export type { Limits } from "./limits.ts";
export { type Rendered, render, renderWithLines } from "./render.ts";
