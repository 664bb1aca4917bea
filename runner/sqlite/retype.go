package sqlite

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"km/internal/base/sqlscan"
	"km/km/dialect"
	"km/runner/driver"
)

// retype carries out ALTER TABLE … ALTER COLUMN … TYPE, which SQLite lacks. Where a type stores values as the old one did, no row has
// to change, so it edits the table's definition as https://sqlite.org/lang_altertable.html#otheralter describes.
func (db *database) retype(table string, column sqlscan.ColumnDefinition) (err error) {
	if err := db.run("savepoint KM_RETYPE"); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = db.run("rollback to KM_RETYPE") // it fails where SQLite has rolled back by itself
		}
		err = cmp.Or(err, db.run("release KM_RETYPE"), db.run("pragma writable_schema = reset"))
	}()
	isTable := "type = 'table' and name = " + dialect.SQLite.Literal(table) + " collate nocase"
	found, err := db.ask("select sql, (select schema_version from pragma_schema_version) from sqlite_schema where " + isTable)
	if err != nil || len(found) == 0 {
		return cmp.Or[error](err, &driver.Error{Kind: driver.NotFound, Message: "no such table: " + table})
	}
	create, err := sqlscan.Parse(dialect.SQLite, found[0][0])
	if err != nil {
		return err
	}
	keys, err := db.ask("select lower(name) from pragma_table_info(" + dialect.SQLite.Literal(table) + ") where pk > 0")
	if err != nil {
		return err
	}
	sql, old := create.WithType(column)
	// A key of one INTEGER is the rowid, and is stored as no other.
	movesRowID := len(keys) == 1 && strings.EqualFold(keys[0][0], column.Name.Name()) &&
		strings.EqualFold(old, "integer") != strings.EqualFold(column.Type, "integer")
	if sql == "" || movesRowID || affinityOf(old) != affinityOf(column.Type) {
		return fmt.Errorf("SQLite cannot change column %s of %s from %q to %s; make the table anew", column.Name.Name(), table, old, column.Type)
	}
	version, _ := strconv.Atoi(found[0][1]) // it is a number
	for _, statement := range []string{
		"pragma writable_schema = on",
		"update sqlite_schema set sql = " + dialect.SQLite.Literal(sql) + " where " + isTable,
		fmt.Sprint("pragma schema_version = ", version+1),
		"pragma writable_schema = reset",
		"select 1 from " + dialect.SQLite.Quote(table) + " limit 0", // it fails if the definition cannot be read
	} {
		if err := db.run(statement); err != nil {
			return err
		}
	}
	return nil
}

// affinityOf follows https://sqlite.org/datatype3.html. INTEGER and NUMERIC store alike.
func affinityOf(declared string) string {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(strings.ToUpper(declared), part) })
	}
	switch {
	case has("INT"):
		return "NUMERIC"
	case has("CHAR", "CLOB", "TEXT"):
		return "TEXT"
	case declared == "" || has("BLOB"):
		return "BLOB"
	case has("REAL", "FLOA", "DOUB"): //nolint:misspell // the letters that SQLite looks for
		return "REAL"
	}
	return "NUMERIC"
}
