/** A work that reaches users inside a program or a WebAssembly file, and whose notice is not in the npm package. */
export interface EmbeddedWork {
  name: string;
  /** The licence's SPDX identifier. */
  licence: string;
  /** The copyright line, or who made the work and where its source is. */
  notice: string;
}

/** Deno's npm packages for each platform have no licence file. */
export const RUNTIME: EmbeddedWork[] = [
  { name: "Deno", licence: "MIT", notice: "Copyright 2018-2026 the Deno authors" },
  { name: "V8, in Deno", licence: "BSD-3-Clause", notice: "Copyright 2014, the V8 project authors" },
];

/**
 * What is compiled into each package's WebAssembly. Every package that brings such a file must be here, so that a new
 * one gets looked into. The list is empty if the package's own files have the notices.
 */
export const IN_WEBASSEMBLY: Record<string, EmbeddedWork[]> = {
  "@hyzyla/pdfium": [],
  "@jsquash/avif": [
    { name: "libavif", licence: "BSD-2-Clause", notice: "Copyright 2019 Joe Drago" },
    {
      name: "libaom",
      licence: "BSD-2-Clause",
      notice: "Copyright (c) 2016, Alliance for Open Media\nThe Alliance for Open Media Patent License 1.0 also " +
        "applies: https://aomedia.org/license/patent-license/",
    },
  ],
  "@snazzah/davey-wasm32-wasi": [
    { name: "OpenMLS", licence: "MIT", notice: "By the OpenMLS authors: https://github.com/openmls/openmls" },
    { name: "hpke-rs", licence: "MPL-2.0", notice: "Its source is at https://github.com/cryspen/hpke-rs" },
    { name: "libcrux", licence: "Apache-2.0", notice: "Its source is at https://github.com/cryspen/libcrux" },
    {
      name: "curve25519-dalek and subtle",
      licence: "BSD-3-Clause",
      notice: "Copyright (c) 2016-2024 Isis Agora Lovecruft, Henry de Valence\nCopyright (c) 2012 The Go Authors",
    },
  ],
  "libopus-wasm": [{
    name: "libopus",
    licence: "BSD-3-Clause",
    notice: "Copyright Xiph.Org, Skype Limited, Octasic, Jean-Marc Valin, Timothy B. Terriberry, CSIRO, " +
      "Gregory Maxwell, Mark Borgerding, Erik de Castro Lopo and others: https://opus-codec.org/license/",
  }],
};
