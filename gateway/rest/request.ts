type Value = string | number | boolean;

export interface RestRequest {
  route: `/${string}`;
  query?: Record<string, Value | readonly Value[] | undefined>;
  /** What the request does, to complete "Cannot …" in an error. */
  action: string;
  isBackground?: boolean;
}

export interface Upload {
  name: string;
  data: Uint8Array;
  /** Alt text. */
  description?: string;
  /** By default it is guessed from the bytes. */
  contentType?: string;
  /** How `data` differs from what its sender gave. It is not sent to Discord. */
  note?: string;
}

export interface RestWrite extends RestRequest {
  method: "POST" | "PUT" | "PATCH" | "DELETE";
  body?: object;
  files?: Upload[];
  /** The reason to show in the server's audit log. */
  reason?: string;
}

/** Builds the query string. Discord takes a list as a repeated key, and refuses a list with duplicates. */
export function searchParams({ query = {} }: RestRequest): URLSearchParams {
  return new URLSearchParams(
    Object.entries(query).flatMap(([key, value = []]) => [...new Set([value].flat())].map((one) => [key, `${one}`])),
  );
}
