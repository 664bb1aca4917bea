package rowdiff

import (
	"km/km/dialect"
	"km/runner/driver"
)

// selection is some of a row's values. They keep the lengths in front of them,
// so different values never give the same bytes.
type selection struct {
	runs    []run
	scratch []byte
}

// run is neighbouring values that can be taken in one piece, or one that has several spellings.
type run struct {
	from, to int
	spelled  *dialect.Type
}

func selectionOf(fields []Field) selection {
	var s selection
	for _, f := range fields {
		if last := len(s.runs) - 1; last >= 0 && s.runs[last].to == f.Index && s.runs[last].spelled == nil && f.Type == nil {
			s.runs[last].to++
		} else {
			s.runs = append(s.runs, run{f.Index, f.Index + 1, f.Type})
		}
	}
	return s
}

// reach is the last value whose offset is needed, in a row of so many.
func (s *selection) reach(width int) int {
	reach := 0
	for _, r := range s.runs {
		if reach = max(reach, r.from); r.to < width {
			reach = max(reach, r.to)
		}
	}
	return reach
}

func (r run) of(row driver.Row, offsets []int) driver.Row {
	if r.to < len(offsets) {
		return row[offsets[r.from]:offsets[r.to]]
	}
	return row[offsets[r.from]:]
}

func (s *selection) appendRaw(dst []byte, row driver.Row, offsets []int) []byte {
	for _, r := range s.runs {
		dst = append(dst, r.of(row, offsets)...)
	}
	return dst
}

// bytes returns what is hashed. It is valid until the next call.
func (s *selection) bytes(row driver.Row, offsets []int) []byte {
	if len(s.runs) == 1 && s.runs[0].spelled == nil {
		return s.runs[0].of(row, offsets)
	}
	s.scratch = s.scratch[:0]
	for _, r := range s.runs {
		if piece := r.of(row, offsets); r.spelled == nil {
			s.scratch = append(s.scratch, piece...)
		} else {
			value, _ := piece.Next()
			s.scratch = driver.AppendValue(s.scratch, r.spelled.Comparable(value))
		}
	}
	return s.scratch
}
