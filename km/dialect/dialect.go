// Package dialect holds the facts about each database that km supports: how it
// spells names, which types it has, and which values each type can hold.
package dialect

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Dialect names a kind of database.
type Dialect string

// The supported databases.
const (
	Oracle   Dialect = "oracle"
	Postgres Dialect = "postgres"
	SQLite   Dialect = "sqlite"
)

// All lists the supported databases.
func All() []Dialect { return []Dialect{Oracle, Postgres, SQLite} }

// OfURL returns the dialect that a connection URL's scheme names.
func OfURL(url string) (Dialect, bool) {
	scheme, _, _ := strings.Cut(url, ":")
	switch strings.ToLower(scheme) {
	case "oracle":
		return Oracle, true
	case "postgres", "postgresql":
		return Postgres, true
	case "sqlite":
		return SQLite, true
	}
	return "", false
}

// OneWriter reports whether the database admits a single writer at a time, so
// that all work on it has to share one connection.
func (d Dialect) OneWriter() bool { return d == SQLite }

// Identity is equal for two URLs that surely lead to one database. dir is where a relative path starts.
func (d Dialect) Identity(url, dir string) string {
	if d != SQLite {
		return url
	}
	_, path, _ := strings.Cut(url, ":")
	if path = strings.TrimPrefix(path, "//"); !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return filepath.Clean(path)
}

// UndoesDDL reports whether DDL can be part of a transaction.
func (d Dialect) UndoesDDL() bool { return d != Oracle }

// HasExactDecimals reports whether the database computes with decimals rather than floats.
func (d Dialect) HasExactDecimals() bool { return d != SQLite }

// HasSequences reports whether the database has sequence objects.
func (d Dialect) HasSequences() bool { return d != SQLite }

// HasSchemas reports whether tables live in schemas.
func (d Dialect) HasSchemas() bool { return d != SQLite }

// HasLinks reports whether a table of another database can be named as TABLE@LINK.
func (d Dialect) HasLinks() bool { return d == Oracle }

// TableAliasWord is what stands before a table's alias in every kind of statement.
func (d Dialect) TableAliasWord() string {
	if d == Oracle {
		return ""
	}
	return "as"
}

// ClockFunction is the expression for the database's present time.
func (d Dialect) ClockFunction() string {
	if d == Oracle {
		return "sysdate"
	}
	return "current_timestamp"
}

// DropTable is the statement that removes a table for good, given its name as SQL.
func (d Dialect) DropTable(table string) string {
	if d == Oracle {
		return "drop table " + table + " purge"
	}
	return "drop table " + table
}

// NameLimit is the longest name, in bytes, that every supported version takes.
func (d Dialect) NameLimit() int {
	switch d {
	case Oracle:
		return 30
	case Postgres:
		return 63
	}
	return 128
}

// Fold returns the name that the database stores for an unquoted one.
func (d Dialect) Fold(name string) string {
	switch d {
	case Oracle:
		return strings.ToUpper(name)
	case Postgres:
		return strings.Map(lowerASCII, name)
	}
	return name
}

// PostgreSQL leaves multibyte letters alone when it folds.
func lowerASCII(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToLower(r)
	}
	return r
}

// IsSystemColumn reports whether every table has a hidden column of that name, so that none can declare one.
func (d Dialect) IsSystemColumn(name string) bool {
	return d == Postgres && slices.Contains([]string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}, name)
}

// SameName reports whether two stored names mean one object.
func (d Dialect) SameName(a, b string) bool {
	return a == b || d == SQLite && strings.Map(lowerASCII, a) == strings.Map(lowerASCII, b)
}

// Quote spells a stored name for SQL, with quotes only where it needs them.
func (d Dialect) Quote(name string) string {
	if d.isPlain(name) && !d.IsReserved(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Qualify spells a name with its schema, which may be empty.
func (d Dialect) Qualify(schema, name string) string {
	if schema == "" {
		return d.Quote(name)
	}
	return d.Quote(schema) + "." + d.Quote(name)
}

func (d Dialect) isPlain(name string) bool {
	for i := range len(name) {
		var ok bool
		switch c := name[i]; {
		case 'a' <= c && c <= 'z':
			ok = d != Oracle
		case 'A' <= c && c <= 'Z':
			ok = d != Postgres
		case '0' <= c && c <= '9', c == '$':
			ok = i > 0
		case c == '_':
			ok = i > 0 || d != Oracle
		case c == '#':
			ok = i > 0 && d == Oracle
		}
		if !ok {
			return false
		}
	}
	return name != ""
}

// Literal spells text as a string literal.
func (d Dialect) Literal(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// Shorten fits a generated name into limit bytes. A name that is too long, or
// that comes with a distinguishing text, ends in a hash of both.
func (d Dialect) Shorten(name, distinguish string, limit int) string {
	if len(name) <= limit && distinguish == "" {
		return name
	}
	sum := sha256.Sum256([]byte(name + "\x00" + distinguish))
	suffix := d.Fold("_" + hex.EncodeToString(sum[:4]))
	for len(name) > max(0, limit-len(suffix)) {
		_, size := utf8.DecodeLastRuneInString(name)
		name = name[:len(name)-size]
	}
	return name + suffix
}
