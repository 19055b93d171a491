type Value = string | number | boolean;

export interface Request {
  route: `/${string}`;
  query?: Record<string, Value | readonly Value[] | undefined>;
  /** Completes "Cannot …" in an error. */
  action: string;
  isBackground?: boolean;
}

export interface Upload {
  name: string;
  data: Uint8Array;
}

export interface Write extends Request {
  method: "POST" | "PUT" | "PATCH" | "DELETE";
  body?: object;
  files?: Upload[];
  /** For the server's audit log. */
  reason?: string;
}

/** Discord takes a list as a repeated key, and refuses one with duplicates. */
export function searchParams({ query = {} }: Request): URLSearchParams {
  return new URLSearchParams(
    Object.entries(query).flatMap(([key, value = []]) => [...new Set([value].flat())].map((one) => [key, `${one}`])),
  );
}
