// Package dialect holds the facts about each database that km supports: how it
// spells names, which types it has, and which values each type can hold.
//
// Each database has one file with one value of the type database. The other files only read those values.
package dialect

import (
	"path/filepath"
	"slices"
	"strings"
)

// Dialect names a kind of database.
type Dialect string

// All lists the supported databases.
func All() []Dialect {
	all := make([]Dialect, len(databases))
	for i, db := range databases {
		all[i] = db.dialect
	}
	return all
}

// OfURL returns the dialect that a connection URL's scheme names.
func OfURL(url string) (Dialect, bool) {
	scheme, _, _ := strings.Cut(url, ":")
	for _, db := range databases {
		if slices.Contains(db.schemes, strings.ToLower(scheme)) {
			return db.dialect, true
		}
	}
	return "", false
}

// OneWriter reports whether the database admits a single writer at a time, so
// that all work on it has to share one connection.
func (d Dialect) OneWriter() bool { return d.database().oneWriter }

// SessionSettings returns the statements that begin a session, where a run and a script have to share them.
func (d Dialect) SessionSettings() []string { return slices.Clone(d.database().sessionSettings) }

// Identity is equal for two URLs that surely lead to one database. dir is where a relative path starts.
func (d Dialect) Identity(url, dir string) string {
	if !d.database().isFile {
		return url
	}
	_, path, _ := strings.Cut(url, ":")
	if path = strings.TrimPrefix(path, "//"); !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return filepath.Clean(path)
}

// UndoesDDL reports whether DDL can be part of a transaction.
func (d Dialect) UndoesDDL() bool { return d.database().undoesDDL }

// HasExactDecimals reports whether the database computes with decimals rather than floats.
func (d Dialect) HasExactDecimals() bool { return d.database().numbers.exactDecimals }

// HasSequences reports whether the database has sequence objects.
func (d Dialect) HasSequences() bool { return d.database().hasSequences }

// HasSchemas reports whether tables live in schemas.
func (d Dialect) HasSchemas() bool { return d.database().hasSchemas }

// HasLinks reports whether a table of another database can be named as TABLE@LINK.
func (d Dialect) HasLinks() bool { return d.database().hasLinks }

// PartitionsAreTables reports whether a partition has a table name of its own.
func (d Dialect) PartitionsAreTables() bool { return d.database().partitionsAreTables }

// StampsRows reports whether each row shows which transaction wrote it.
func (d Dialect) StampsRows() bool { return d.database().stampsRows }

// KeepsTimesAsText reports whether a time keeps the spelling that it was written in.
func (d Dialect) KeepsTimesAsText() bool { return d.database().times.keptAsWritten }

// TableAliasWord is what stands before a table's alias in every kind of statement.
func (d Dialect) TableAliasWord() string { return d.database().tableAliasWord }

// ClockFunction is the expression for the database's present time.
func (d Dialect) ClockFunction() string { return d.database().clockFunction }

// DropTable is the statement that removes a table for good, given its name as SQL.
func (d Dialect) DropTable(table string) string {
	return "drop table " + table + d.database().dropSuffix
}

// Literal spells text as a string literal.
func (d Dialect) Literal(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// ErrorCodes lists, in rising order and without a sign, the numbers of the errors of a kind that a step can ignore:
// not-found, exists, duplicate or denied. It is empty for a database whose errors are not told apart by a number.
func (d Dialect) ErrorCodes(kind string) []int { return slices.Clone(d.database().errorCodes[kind]) }

// QuoteAll is Quote for each of some names.
func (d Dialect) QuoteAll(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = d.Quote(name)
	}
	return quoted
}
