import { HostError } from "../base/errors.js";

/** The API server refused a request, or it gave no answer, and then `status` is undefined. */
export class ApiError extends HostError {
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}
