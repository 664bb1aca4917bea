package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// database is a source or a target. Its methods use none of km's code, so that
// a mistake in one of km's drivers cannot hide itself.
type database interface {
	url() string
	// create makes the database and runs statements in it.
	create(ctx context.Context, statements []string) error
	// fill loads tables and leaves them with statistics, as tables long in use are.
	fill(ctx context.Context, tables []table, rows func(table) lines) error
	// change deletes some rows and writes others, as a day's work does.
	change(ctx context.Context, tables []table, gone, written func(table) lines) error
	checksums(ctx context.Context, selections []selection) ([]checksum, error)
	// save keeps the present state for restore.
	save(ctx context.Context) error
	restore(ctx context.Context) error
	// restoreLine is restore for a shell.
	restoreLine() string
	// warm brings the tables into memory and leaves nothing waiting to be written.
	warm(ctx context.Context) error
	drop(ctx context.Context) error
}

// selection is some columns of some rows of a table.
type selection struct {
	table   string
	columns []string
	where   string
}

const everyRow = "true"

func (s selection) query(list string) string {
	return fmt.Sprintf("select %s from %s where %s", list, s.table, s.where)
}

func (s selection) sql() string { return s.query(strings.Join(s.columns, ", ")) }

// checksum stands for a set of rows in any order.
type checksum struct {
	rows int
	sum  uint64
}

func (c *checksum) add(line []byte) {
	c.rows++
	c.sum += xxh3.Hash(line)
}

func (c checksum) plus(other checksum) checksum {
	return checksum{c.rows + other.rows, c.sum + other.sum}
}

func (c checksum) String() string {
	return fmt.Sprintf("%s with checksum %016x", count(c.rows, "row"), c.sum)
}

func checksumOf(rows lines) checksum {
	var c checksum
	for line := range rows {
		c.add(line)
	}
	return c
}

// changeEach deletes children first and writes parents first. apply fills a temporary table like another, and runs a statement.
func changeEach(tables []table, gone, written func(table) lines, apply func(temporary string, like table, rows lines, sql string) error) error {
	for _, t := range slices.Backward(tables) {
		deletes, _ := t.changing()
		if err := apply("gone", t, gone(t), deletes); err != nil {
			return err
		}
	}
	for _, t := range tables {
		_, writes := t.changing()
		if err := apply("written", t, written(t), writes); err != nil {
			return err
		}
	}
	return nil
}

func temporaryLike(name string, t table) string {
	return fmt.Sprintf("create temporary table %s as select * from %s limit 0", name, t.name)
}
