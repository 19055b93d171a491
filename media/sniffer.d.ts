/** html-encoding-sniffer has no types of its own, and the published ones lack `xml`. */
export default function sniffEncoding(
  bytes: Uint8Array,
  options: { xml: boolean; transportLayerEncodingLabel?: string; defaultEncoding: string },
): string;
