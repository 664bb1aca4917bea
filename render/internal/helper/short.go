package helper

import (
	"errors"

	"km/km"
)

// shortHelpers say the commonest things in a word, so that a module reads as SQL.
func (s *Scope) shortHelpers() []helper {
	table := func(name string) func() (string, error) {
		return func() (string, error) { return s.getTable(name) }
	}
	return []helper{
		{name: "target", function: table("TARG_NAME"), example: `target`, doc: "The target table."},
		{name: "flow", function: table("INT_NAME"), example: `flow`, doc: "The flow table, I$."},
		{name: "work", function: table("COLL_NAME"), example: `work`, doc: "The work table that an LKM fills, C$."},
		{name: "errors", function: table("ERR_NAME"), example: `errors`, doc: "The error table, E$."},
		{name: "checked", function: table("CT_NAME"), example: `checked`, in: km.CKM,
			doc: "The table that a CKM checks: the flow table, or under static control the target."},
		{name: "source", function: s.getFrom, example: `source`,
			doc: "For a FROM clause: in an IKM the source's rows under the alias C0, and in an LKM the sources with their joins."},
		{name: "table", usage: "CONNECTION.TABLE", function: s.table, example: `table "dw.ORDERS"`,
			doc: "Any table, with the schema that its connection has in the current context."},
		{name: "as", function: func() string { return s.here().Dialect.TableAliasWord() }, example: `as`,
			doc: "The word before the alias of a table that is updated or deleted from; Oracle has none."},
		{name: "option", usage: "NAME", function: s.getOption, example: `option "INSERT"`, doc: "An option of the module."},
		{name: "scope", function: s.getScope, example: `scope`, doc: "The condition for the target rows that the mapping owns."},
		{name: "columns", usage: "SELECTOR [ALIAS]", function: s.columns, example: `columns "STAGED" "S"`,
			doc: "The selected columns, with commas between them."},
		{name: "readable", usage: "SELECTOR [ALIAS]", function: s.readableColumns, example: `readable "UK" "T"`,
			doc: "The same for the select list of a query whose rows km reads, converted where a driver would misread a type."},
		{name: "each", usage: "PATTERN SELECTOR", function: s.each, example: `each "[COL_NAME] = [UPDATE_VALUE]" "UPD"`,
			doc: "A pattern for each selected column, with commas between them."},
		{name: "key", usage: "[ALIAS]", function: s.key, example: `key "T"`, doc: "The columns of the key."},
		{name: "sameKey", usage: "ALIAS ALIAS", function: s.sameKey, example: `sameKey "T" "S"`, doc: "Two rows have the same key."},
		{name: "keyIsSet", usage: "[ALIAS]", function: s.keyIsSet, example: `keyIsSet "C0"`, doc: "No column of a row's key is NULL."},
		{name: "keyIsMissing", usage: "[ALIAS]", function: s.keyIsMissing, example: `keyIsMissing "C0"`, doc: "One of them is."},
	}
}

// forColumns joins a column, under an alias if there is one and with an ending, for each that is selected.
func (s *Scope) forColumns(alias []string, ending, separator, selector string) (string, error) {
	pattern := "[COL_NAME]" + ending
	switch {
	case len(alias) > 1:
		return "", errors.New("it takes one alias at most")
	case len(alias) == 1:
		pattern = alias[0] + "." + pattern
	}
	return s.getColList(pattern, separator, selector)
}

func (s *Scope) columns(selector string, alias ...string) (string, error) {
	return s.forColumns(alias, "", ", ", selector)
}

func (s *Scope) each(pattern, selector string) (string, error) {
	return s.getColList(pattern, ", ", selector)
}

func (s *Scope) key(alias ...string) (string, error) { return s.columns("UK", alias...) }

func (s *Scope) sameKey(a, b string) (string, error) {
	return s.forColumns([]string{a}, " = "+b+".[COL_NAME]", " and ", "UK")
}

func (s *Scope) keyIsSet(alias ...string) (string, error) {
	return s.forColumns(alias, " [IS_NOT_NULL]", " and ", "UK")
}

func (s *Scope) keyIsMissing(alias ...string) (string, error) {
	condition, err := s.forColumns(alias, " [IS_NULL]", " or ", "UK")
	return s.enclosed(condition), err
}
