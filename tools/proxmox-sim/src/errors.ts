/** A refusal in Proxmox's words. Thrown inside a task, its message becomes the exit status. */
export class ApiError extends Error {
  readonly status: number;
  readonly errors: Readonly<Record<string, string>> | undefined;

  constructor(message: string, status = 500, errors?: Record<string, string>) {
    super(message);
    this.status = status;
    this.errors = errors;
  }
}

export function fail(message: string, status = 500): never {
  throw new ApiError(message, status);
}

export function badParameters(errors: Record<string, string>): never {
  throw new ApiError("Parameter verification failed.", 400, errors);
}
