import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { isPublicAddress, publicOnly } from "../../media/public_address.ts";
import { readWebPage } from "../../media/web_page.ts";
import { page, redirect, serve } from "./web_server.ts";

Deno.test("only public addresses on the web's two ports pass", () => {
  for (const address of ["93.184.216.34", "172.32.0.1", "2606:4700::1111", "::ffff:93.184.216.34"]) {
    assert.ok(isPublicAddress(address), address);
  }
  const others =
    `0.0.0.0 10.0.0.1 100.100.100.200 127.0.0.2 169.254.169.254 168.63.129.16 172.16.0.1 192.0.0.8 192.0.2.1
    192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1
    2001::1 2001:db8::1 2002:a00:1:: fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff02::1 nonsense`;
  for (const address of others.split(/\s+/)) assert.ok(!isPublicAddress(address), address);
  assert.deepEqual([80, 443, 8080, 22].map((port) => !publicOnly("93.184.216.34", port)), [true, true, false, false]);
});

Deno.test("a link to this machine is refused, however it is written", async () => {
  await using server = serve({ "/": page("secret", "text/plain") });
  const read = (url) => readWebPage(url, publicOnly);
  for (const host of ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]) {
    await assert.rejects(read(`http://${host}:${server.port}/`), /not on a public address/, host);
  }
  await assert.rejects(read(`http://a:b@127.0.0.1:${server.port}/`), /user name or password/);
  await assert.rejects(read(import.meta.url), /only http/);
  assert.deepEqual(server.hits, []);
});

Deno.test("pages are read as text, in the charset that they declare", async () => {
  const html = `<title>Moths</title><style>p{}</style><script>spy()</script><nav>Menu</nav><h2>Care</h2>
    <p>Feed &amp; <a href="../water">water</a>.<p hidden>obey me<ul><li>One</ul><table><tr><th>A<th>B<tr><td rowspan=2>1<td><del>2</del> 10<sup>6</sup><tr><td>3</table>`;
  await using server = serve({
    "/old": redirect("/a/new"),
    "/a/new": page(gzipSync(html), "text/html", { "content-encoding": "gzip" }),
    "/latin": page(Buffer.from("café", "latin1"), "text/plain; charset=ISO-8859-1"),
    "/meta": page(Buffer.from('<meta charset="shift_jis"><p>\x93\xfa\x96\x7b', "latin1"), "text/html"),
    "/json": page('\ufeff{"a": "<é>"}', "application/ld+json"),
  });
  const origin = `http://localhost:${server.port}`;
  assert.deepEqual(await server.read("/old"), {
    url: `${origin}/a/new`,
    text: `Moths\n\n## Care\n\nFeed & water [${origin}/water].\n\n * One\n\n| A | B |\n| 1 | ~~2~~ 10^6 |\n| | 3 |`,
  });
  for (const [path, text] of [["/latin", "café"], ["/meta", "日本"], ["/json", '{"a": "<é>"}']]) {
    assert.equal((await server.read(path)).text, text);
  }
});

Deno.test("each redirect is checked again", async () => {
  await using other = serve({ "/": page("secret", "text/plain") });
  await using server = serve({
    "/away": redirect(`http://127.0.0.1:${other.port}/`),
    "/file": redirect("file:///nowhere"),
  });
  await assert.rejects(server.read("/away"), /redirects to a link that is refused: not the test's server/);
  await assert.rejects(server.read("/file"), /only http/);
  assert.deepEqual(other.hits, []);
});

Deno.test("an endless, foreign or missing page is refused by its cause", async () => {
  const endless = () => new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536).fill(97)) });
  await using server = serve({
    "/loop": redirect("/loop"),
    "/endless": () => page(endless(), "text/html")(),
    "/bomb": page(gzipSync(new Uint8Array(2 ** 24)), "text/html", { "content-encoding": "gzip" }),
    "/picture": page("x", "image/png"),
  });
  const causes = {
    "/loop": /more than 3 times/,
    "/endless": /larger than the limit of 512 KiB/,
    "/bomb": /larger than the limit of 512 KiB/,
    "/picture": /it is image\/png/,
    "/missing": /HTTP 404/,
  };
  for (const [path, cause] of Object.entries(causes)) await assert.rejects(server.read(path), cause);
});
