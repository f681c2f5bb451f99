// The report as PDF. Its text arrives as JSON strings, which Typst never reads as markup.
#let blocks = json(bytes(sys.inputs.blocks))

#set document(title: blocks.first().text)
#set page(paper: "a4", margin: (x: 17mm, y: 20mm), numbering: "1")
#set text(font: ("Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"), size: 10pt, lang: "en")
#set text(ligatures: false)
#set par(leading: 0.6em, spacing: 0.95em)
#show heading.where(level: 1): set text(size: 14pt)
#show heading.where(level: 1): set block(above: 22pt, below: 10pt)
#show heading.where(level: 2): set text(size: 11pt)

// A long name without spaces may break anywhere, so that it stays in its cell.
#show regex("[A-Za-z0-9_.]{24,}"): word => word.text.clusters().join(sym.zws)

#let note(words) = block(above: 6pt, below: 10pt, text(size: 8pt, words))

#let grid-of(data) = {
  set text(size: 8pt)
  let count = data.header.len()
  table(
    columns: data.shares.map(share => share * 1fr),
    align: (x, y) => (if x < data.labels { left } else { right }) + (if y == 0 { bottom } else { top }),
    inset: (x: 3.5pt, y: 3.2pt),
    stroke: none,
    table.header(table.hline(stroke: 0.7pt), ..data.header.map(strong), table.hline(stroke: 0.5pt)),
    ..for (cells, indented) in data.rows {
      if cells.len() < count {
        (table.header(level: 2, repeat: false, table.cell(colspan: count, cells.first())),)
      } else {
        let first = pad(left: if indented { 3mm } else { 0mm }, cells.first())
        (first, ..cells.slice(1)).map(cell => table.cell(breakable: false, cell))
      }
    },
    table.hline(stroke: 0.7pt),
  )
}

#for part in blocks {
  if part.kind == "Title" {
    block(below: 12pt, text(size: 18pt, weight: "bold", part.text))
  } else if part.kind.starts-with("Heading") {
    heading(level: int(part.kind.last()), part.text)
  } else if part.kind == "Note" {
    note(part.text)
  } else if part.kind == "List Bullet" {
    block(spacing: 0.8em, list(strong(part.lead) + part.text))
  } else if part.kind == "Table" {
    let whole = {
      block(sticky: true, below: 6pt, text(size: 9pt, strong(part.lead)))
      for (at, data) in part.grids.enumerate() {
        if at > 0 { block(sticky: true, text(size: 8pt, part.label + ", continued.")) }
        grid-of(data)
      }
      note(part.text)
    }
    context block(above: 18pt, breakable: measure(whole, width: 176mm).height > 170mm, whole)
  } else if part.kind == "Figure" {
    v(8pt)
    for svg in part.pieces {
      block(sticky: svg == part.pieces.last(), image(bytes(svg), format: "svg", width: 100%, alt: part.lead))
    }
    block(above: 6pt, breakable: false, text(size: 9pt, strong(part.lead) + " " + part.text))
  } else {
    par(part.text)
  }
}
