// One small office file of each format, with as many of the format's features as its reader knows.
import { drawingParagraph, openDocument, pptx, shape, textCell, xlsx } from "../../tests/support/office.ts";
import { listItem, listLevel, listOf, paragraph, paragraphOf, run, value, wordFile } from "../../tests/support/word.ts";

const field = (type) => `<w:r><w:fldChar w:fldCharType="${type}"/></w:r>`;
const math = (part) => `<m:${part}><m:r><m:t>x</m:t></m:r></m:${part}>`;
const ODF_STYLES = '<text:list-style style:name="L"><text:list-level-style-number text:level="1" ' +
  'style:num-format="i" text:start-value="3" text:display-levels="1" style:num-suffix=")"/></text:list-style>';
const ODF_TEXT = '<text:h text:outline-level="2">A</text:h><text:list text:style-name="L">' +
  '<text:list-item text:start-value="2"><text:p>b<text:s text:c="2"/><text:a xlink:href="https://a.example">c</text:a>' +
  '</text:p></text:list-item></text:list><text:p>d<text:note text:note-class="footnote"><text:note-citation>1' +
  "</text:note-citation><text:note-body><text:p>e</text:p></text:note-body></text:note></text:p>";
const ODF_TABLE = '<table:table table:name="T"><table:table-column table:number-columns-repeated="2"/>' +
  '<table:table-row table:number-rows-repeated="2"><table:table-cell table:number-columns-spanned="2" ' +
  'table:number-rows-spanned="1" office:value-type="float" office:value="1.5"><text:p>1.5</text:p></table:table-cell>' +
  '<table:covered-table-cell/><table:table-cell table:number-columns-repeated="3" office:value-type="date" ' +
  'office:date-value="2026-03-04"><text:p>f</text:p></table:table-cell></table:table-row></table:table>';

export const DOCUMENTS = {
  docx: wordFile(
    paragraphOf(`<w:pPr>${value("pStyle", "H")}</w:pPr>`, "A") + listItem("b") + listItem("c", 1, 1) +
      paragraphOf(
        field("begin") + '<w:r><w:instrText>HYPERLINK "https://a.example"</w:instrText></w:r>' + field("separate"),
        run("d", value("vertAlign", "superscript")) + field("end"),
        '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/><w:footnoteReference w:id="2"/></w:r>',
        `<w:ins w:author="Sam">${run("e")}</w:ins><w:r><w:commentReference w:id="1"/></w:r>`,
        `<m:oMath><m:f>${math("num")}${math("den")}</m:f><m:nary>${math("sub")}${math("e")}</m:nary></m:oMath>`,
      ) +
      `<w:tbl><w:tr><w:trPr>${value("gridBefore", 1)}</w:trPr><w:tc><w:tcPr>${value("gridSpan", 2)}` +
      `${value("vMerge", "restart")}</w:tcPr>${paragraph("f")}</w:tc><w:tc>${paragraph("g")}</w:tc></w:tr></w:tbl>`,
    {
      styles: `<w:style w:styleId="H">${value("basedOn", "H")}<w:pPr>${value("outlineLvl", 1)}</w:pPr></w:style>`,
      numbering: listOf(
        1,
        listLevel(0, "%1.", { format: "upperRoman" }),
        listLevel(1, "%1.%2", { format: "lowerLetter" }),
      ),
      footnotes: `<w:footnote w:id="2">${paragraph("h")}</w:footnote>`,
      comments: `<w:comment w:id="1" w:author="Sam">${paragraph("i")}</w:comment>`,
    },
  ),
  xlsx: xlsx({
    before: '<cols><col min="2" max="3" hidden="1"/></cols>',
    rows: `<row r="1">${textCell("a_x000D_", "A1")}<c r="C1" t="s"><v>0</v></c><c t="b"><v>1</v></c></row>` +
      '<row r="3" hidden="1"><c r="A3" s="1"><v>46022.5</v></c><c s="2"><f>A3*2</f><v>-1.5</v></c>' +
      '<c s="3"><v>0.25</v></c><c t="d" s="1"><v>2026-03-04T05:06:00</v></c><c t="e"><v>#N/A</v></c></row>',
    after: '<mergeCells><mergeCell ref="A1:B1"/></mergeCells><hyperlinks><hyperlink ref="A3" r:id="l"/></hyperlinks>',
    links: { l: ["hyperlink", "https://a.example"] },
  }, { formats: [14, "#,##0.00;[Red](0)", "[h]:mm"], strings: ["<t>b</t>"], properties: '<workbookPr date1904="0"/>' }),
  pptx: pptx([{
    attributes: 'show="0"',
    shapes: shape("A", 'type="title" idx="1"') +
      shape(drawingParagraph("b", '<a:pPr lvl="1"><a:buAutoNum type="romanLcPeriod" startAt="3"/></a:pPr>')) +
      '<p:graphicFrame><a:graphic><a:graphicData><a:tbl><a:tr><a:tc gridSpan="2" rowSpan="1"><a:txBody>' +
      `${drawingParagraph("c")}</a:txBody></a:tc><a:tc hMerge="1"/></a:tr></a:tbl></a:graphicData></a:graphic>` +
      "</p:graphicFrame>",
  }]),
  odt: openDocument("text", ODF_TEXT + ODF_TABLE, { styles: ODF_STYLES }),
  ods: openDocument("spreadsheet", ODF_TABLE),
  odp: openDocument(
    "presentation",
    `<draw:page draw:name="P"><draw:frame presentation:class="title"><draw:text-box>${ODF_TEXT}</draw:text-box>` +
      `</draw:frame><draw:frame>${ODF_TABLE}</draw:frame></draw:page>`,
    { styles: ODF_STYLES },
  ),
};
