package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	_ "modernc.org/sqlite" // the database/sql driver, which km does not use
)

type sqliteDatabase struct{ path string }

func (d sqliteDatabase) url() string { return "sqlite:" + d.path }

func (d sqliteDatabase) inTransaction(ctx context.Context, use func(*sql.Tx) error) error {
	db, err := sql.Open("sqlite", d.path)
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := use(tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func (d sqliteDatabase) create(ctx context.Context, statements []string) error {
	return d.inTransaction(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec(strings.Join(statements, ";\n"))
		return err
	})
}

func (d sqliteDatabase) fill(ctx context.Context, tables []table, rows func(table) lines) error {
	return d.inTransaction(ctx, func(tx *sql.Tx) error {
		for _, t := range tables {
			if err := insertAll(tx, t, rows(t)); err != nil {
				return err
			}
		}
		_, err := tx.Exec("analyze")
		return err
	})
}

func (d sqliteDatabase) change(ctx context.Context, tables []table, gone, written func(table) lines) error {
	return d.inTransaction(ctx, func(tx *sql.Tx) error {
		return changeEach(tables, gone, written, func(temporary string, like table, rows lines, statement string) error {
			if _, err := tx.Exec(temporaryLike(temporary, like)); err != nil {
				return err
			}
			like.name = temporary
			if err := insertAll(tx, like, rows); err != nil {
				return err
			}
			_, err := tx.Exec(statement + "; drop table " + temporary)
			return err
		})
	})
}

func insertAll(tx *sql.Tx, t table, rows lines) error {
	insert, err := tx.Prepare(fmt.Sprintf("insert into %s values (?%s)", t.name, strings.Repeat(", ?", len(t.columns)-1)))
	if err != nil {
		return err
	}
	defer insert.Close()
	values := make([]any, len(t.columns))
	for line := range rows {
		for i, text := range strings.Split(string(line), "\t") {
			if values[i] = text; text == null {
				values[i] = nil
			}
		}
		if _, err := insert.Exec(values...); err != nil {
			return err
		}
	}
	return nil
}

func (d sqliteDatabase) checksums(ctx context.Context, selections []selection) ([]checksum, error) {
	sums := make([]checksum, len(selections))
	return sums, d.inTransaction(ctx, func(tx *sql.Tx) error {
		for i, s := range selections {
			if err := addRows(tx, s, &sums[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// addRows has SQLite spell each row as COPY would. No generated value needs an escape.
func addRows(tx *sql.Tx, s selection, sum *checksum) error {
	values := make([]string, len(s.columns))
	for i, name := range s.columns {
		values[i] = fmt.Sprintf("coalesce(%s, '%s')", name, null)
	}
	rows, err := tx.Query(s.query("concat_ws(char(9), " + strings.Join(values, ", ") + ")"))
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var line sql.RawBytes
		if err := rows.Scan(&line); err != nil {
			return err
		}
		sum.add(line)
	}
	return rows.Err()
}

func (d sqliteDatabase) saved() string { return d.path + ".start" }

func (d sqliteDatabase) save(context.Context) error { return copyFile(d.path, d.saved()) }

func (d sqliteDatabase) restore(context.Context) error { return copyFile(d.saved(), d.path) }

func (d sqliteDatabase) restoreLine() string { return shellLine("cp", d.saved(), d.path) }

func copyFile(from, to string) error {
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer original.Close()
	duplicate, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(duplicate, original)
	return errors.Join(err, duplicate.Close())
}

func (d sqliteDatabase) warm(context.Context) error {
	file, err := os.OpenFile(d.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(io.Discard, file)
	return errors.Join(err, file.Sync())
}

func (d sqliteDatabase) drop(context.Context) error {
	return errors.Join(os.Remove(d.path), os.RemoveAll(d.saved()))
}
