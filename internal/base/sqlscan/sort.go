package sqlscan

import (
	"strings"

	"km/km/dialect"
)

// SortTerm is one term of an ORDER BY.
type SortTerm struct {
	Value     string
	Direction string // asc or desc
	Nulls     string // first or last; last unless it is stated
}

// SortTerms reads the list behind an ORDER BY.
func SortTerms(d dialect.Dialect, tokens []Token) (terms []SortTerm) {
	s := Classify(d, tokens)
	for from := 0; from <= len(s.code); {
		end := s.find(from, ",")
		if end < 0 {
			end = len(s.code)
		}
		term, to := SortTerm{Direction: "asc", Nulls: "last"}, end
		if s.at(to-2).Is("nulls") && isAny(s.at(to-1), "first", "last") {
			term.Nulls, to = strings.ToLower(s.at(to-1).Text), to-2
		}
		if isAny(s.at(to-1), "asc", "desc") {
			term.Direction, to = strings.ToLower(s.at(to-1).Text), to-1
		}
		term.Value = s.text(from, to)
		terms, from = append(terms, term), end+1
	}
	return terms
}
