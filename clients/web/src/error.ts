/** `code` is one of the protocol's, or `io` where the connection failed. */
export class SinewError extends Error {
  override name = "SinewError";
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export function asSinewError(thrown: unknown): SinewError {
  return thrown instanceof SinewError ? thrown : new SinewError("internal", String(thrown));
}
