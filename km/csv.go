package km

import (
	"bytes"
	"encoding/csv"
	"errors"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// ReadCSV reads the rows of a CSV file that a test names, relative to the test. The first line names the columns.
// Only quotes keep the blanks around a value, or make an empty cell text.
func (p *Project) ReadCSV(name Text) ([]Row, error) {
	file := path.Join(path.Dir(name.Pos.File), strings.ReplaceAll(name.Value, `\`, "/"))
	data, err := readText(p.files, file)
	if err != nil {
		return nil, Problemf(name.Pos, "%s is no list of rows, and no CSV file that can be read: %s", name, err)
	}
	if !bytes.Contains(data, []byte("\n")) { // as Excel for the Mac used to end its lines
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	lines := bytes.Split(data, []byte("\n"))
	if bad := slices.IndexFunc(lines, func(line []byte) bool { return !utf8.Valid(line) }); bad >= 0 {
		return nil, Problemf(Pos{file, bad + 1}, "this line is not UTF-8; save the file as UTF-8")
	}
	reader := csv.NewReader(bytes.NewReader(data))
	reader.Comma, reader.FieldsPerRecord = separatorOf(data), -1
	reader.TrimLeadingSpace = reader.Comma != '\t'
	var header *Row
	var rows []Row
	for {
		values, err := reader.Read()
		if failure, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, Problemf(Pos{file, failure.StartLine}, "%s", failure.Err)
		} else if err != nil {
			break
		}
		var row Row
		for i, value := range values {
			line, column := reader.FieldPos(i)
			quoted := bytes.HasPrefix(lines[line-1][min(column-1, len(lines[line-1])):], []byte(`"`))
			row.Pos, row.Cells = Pos{file, line}, append(row.Cells, Entry[Cell]{Value: csvCell(Text{value, Pos{file, line}}, quoted)})
		}
		switch {
		case !slices.ContainsFunc(row.Cells, func(cell Entry[Cell]) bool { return !cell.Value.Null }): // a spreadsheet leaves such lines
		case header == nil:
			header = &row
		default:
			if err := row.nameCells(*header); err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
	}
	if header == nil {
		return nil, Problemf(Pos{file, 1}, "the file is empty; its first line has to name the columns")
	}
	return rows, nil
}

func csvCell(text Text, quoted bool) Cell {
	if quoted {
		return Cell{Scalar: Scalar{text, TextScalar}, NullUnlessText: text.Value == ""}
	}
	text.Value = strings.TrimSpace(text.Value)
	if plainNumber.MatchString(text.Value) {
		return Cell{Scalar: Scalar{text, NumberScalar}}
	}
	return Cell{Scalar: Scalar{text, TextScalar}, Null: text.Value == ""}
}

// nameCells gives a row's cells the header's names, and drops the empty ones that have none.
func (r *Row) nameCells(header Row) error {
	var named Map[Cell]
	for i := range max(len(r.Cells), len(header.Cells)) {
		hasName := i < len(header.Cells) && header.Cells[i].Value.Value != ""
		switch {
		case hasName && i < len(r.Cells):
			named = append(named, Entry[Cell]{strings.TrimSpace(header.Cells[i].Value.Value), header.Pos, r.Cells[i].Value})
		case hasName || i < len(r.Cells) && r.Cells[i].Value.Value != "":
			return Problemf(r.Pos, "the line's %d values do not match the names on line %d, which has to be the file's first with any",
				len(r.Cells), header.Pos.Line)
		}
	}
	r.Cells = named
	return nil
}

// separatorOf takes the first separator in the header, where only names stand.
func separatorOf(data []byte) rune {
	header, _, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
	if i := bytes.IndexAny(header, ",;\t|"); i >= 0 {
		return rune(header[i])
	}
	return ','
}
