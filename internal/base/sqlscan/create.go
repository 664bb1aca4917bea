package sqlscan

import (
	"regexp"
	"slices"
	"strings"

	"km/km/dialect"
)

// ColumnDefinition is a column in a CREATE TABLE.
type ColumnDefinition struct {
	Name Token
	Type string

	typeFrom, typeTo int // in code
}

var (
	constraintWords = []string{"constraint", "primary", "unique", "foreign", "check", "exclude"}
	wordsAfterType  = slices.Concat(constraintWords, []string{",", ")", "not", "null", "default", "collate", "references", "generated", "as"})
)

// ColumnDefinitions reads a CREATE TABLE. It returns nil unless the table is a lasting one that lists all its columns, and starts empty.
func (s *Statement) ColumnDefinitions() (columns []ColumnDefinition) {
	table := s.find(0, "table")
	if !s.at(0).Is("create") || table != 1 && (table != 2 || !s.at(1).Is("unlogged")) || s.HasClause("as", "inherits") {
		return nil
	}
	_, i := s.nameAt(s.skipToName(table + 1))
	for more := s.at(i).Is("("); more; more = s.at(i).Is(",") {
		name := s.at(i + 1)
		if name.Is("like") {
			return nil
		}
		if !isAny(name, constraintWords...) {
			end := s.find(i+2, wordsAfterType...)
			columns = append(columns, ColumnDefinition{name, s.text(i+2, end), i + 2, end})
		}
		i = s.find(i+1, ",", ")")
	}
	return columns
}

// WithType returns a CREATE TABLE in which a column has another type, and the old one. Both are "" where it declares none.
func (s *Statement) WithType(column ColumnDefinition) (sql, old string) {
	for _, c := range s.ColumnDefinitions() {
		if strings.EqualFold(c.Name.Name(), column.Name.Name()) && c.Type != "" {
			return Join(s.Tokens[:s.code[c.typeFrom]]) + column.Type + Join(s.Tokens[s.code[c.typeTo-1]+1:]), c.Type
		}
	}
	return "", ""
}

// Retyping reads ALTER TABLE name ALTER COLUMN name TYPE type.
func Retyping(d dialect.Dialect, sql string) (table string, column ColumnDefinition, is bool) {
	if !strings.HasPrefix(sql, "alter table ") {
		return "", column, false
	}
	s, err := Parse(d, sql)
	if err != nil || !s.at(3).Is("alter") || !s.at(4).Is("column") || !s.at(6).Is("type") {
		return "", column, false
	}
	return s.at(2).Name(), ColumnDefinition{Name: s.at(5), Type: s.text(7, len(s.code))}, true
}

var appendHint = regexp.MustCompile(`(?i)\s*\bappend(_values)?\b`)

// WithoutAppend takes Oracle's APPEND out of hints. It writes above a table's free space, which DELETE does not give back.
func WithoutAppend(tokens []Token) []Token {
	var kept []Token
	for _, t := range tokens {
		if t.Kind == Comment && (strings.HasPrefix(t.Text, "/*+") || strings.HasPrefix(t.Text, "--+")) {
			if t.Text = appendHint.ReplaceAllString(t.Text, ""); strings.Trim(t.Text, "/*-+ \t") == "" {
				continue
			}
		}
		kept = append(kept, t)
	}
	return kept
}
