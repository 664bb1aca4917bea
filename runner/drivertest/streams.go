package drivertest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"km/km/dialect"
	"km/runner/driver"
)

// manyRows fill more than two batches.
const manyRows = 10_000

var errEnough = errors.New("the other side failed")

func testManyBatches(f *fixture) {
	rows := numbered(manyRows)
	load := insertInto("t", f.pairs("t", f.d.TextType(20)))
	f.write(load)
	all := driver.Statement{SQL: "select id, v from t order by id"}
	equal(f, "an empty table", f.read(all), nil)
	f.write(load, rows...)
	equal(f, "a full table", f.read(all), rows)

	var emitted int
	f.must(f.stream(all, func(*driver.Batch) error {
		emitted++
		return nil
	}))
	if emitted < 2 {
		f.Errorf("%d rows came in %d batches", manyRows, emitted)
	}
}

func testWriteAnyStatement(f *fixture) {
	columns := f.letters()
	changed, err := f.conn.Write(f.Context(), driver.Load{SQL: "delete from t where id <= :ID and :ID < 100", Columns: columns[:1]},
		batches([][]string{{"2"}, {"1"}, {"100"}}))
	f.must(err)
	equal(f, "rows deleted", changed, 2)
	f.write(driver.Load{SQL: "insert into t (id, v) values (:ID + 10, upper(:V))", Columns: columns}, []string{"1", "x"})
	f.wantRows("select id, v from t", "3|c", "11|X")

	f.exec(fmt.Sprintf("create table twice (a %[1]s, id %[2]s, b %[1]s)", f.d.TextType(5), f.d.IntegerType()))
	f.write(driver.Load{SQL: "insert into twice (b, id, a) values (:V, :ID, :V)", Columns: []driver.Column{columns[1], columns[0]}}, []string{"x", "7"})
	f.wantRows("select a, id, b from twice", "x|7|x")

	// Columns from elsewhere say only what kind of text to expect.
	foreign := []driver.Column{{Name: "ID", Type: dialect.Type{Kind: dialect.Decimal, Scale: dialect.Unscaled}}, {Name: "V"}}
	f.write(insertInto("t", foreign), []string{"20", "007"})
	f.wantRows("select id, v from t where id = 20", "20|007")
}

func testFailedWrite(f *fixture) {
	columns := f.pairs("t", f.d.TextType(20))
	for _, sql := range []string{"insert into t (id, v) values (:ID, :V)", "insert into t (id, v) values (:ID, lower(:V))"} {
		load := driver.Load{SQL: sql, Columns: columns}
		_, err := f.conn.Write(f.Context(), load, batches(append(numbered(manyRows), []string{"1", "again"})))
		f.wantKind(sql, err, driver.Duplicate)

		next := batches(numbered(manyRows))
		_, err = f.conn.Write(f.Context(), load, func() (*driver.Batch, error) {
			if batch, _ := next(); batch != nil {
				return batch, nil
			}
			return nil, errEnough
		})
		if !errors.Is(err, errEnough) {
			f.Errorf("%s: got %v, want the source's error", sql, err)
		}
		equal(f, "rows left", f.fetch("select count(*) from t"), []string{"0"})
	}
	_, err := f.conn.Write(f.Context(), insertInto("missing", columns), batches(numbered(1)))
	f.wantKind("a missing table", err, driver.NotFound)
	f.write(insertInto("t", columns), []string{"1", "a"})
	f.wantRows("select id, v from t", "1|a")
}

func testFailedRead(f *fixture) {
	f.write(insertInto("t", f.pairs("t", f.d.TextType(20))), numbered(manyRows)...)
	failing := fmt.Sprintf("select 1 / (%d - id) from t", manyRows)
	if f.d == dialect.SQLite { // it divides by zero without complaint
		failing = fmt.Sprintf("select abs(-9223372036854775807 - id / %d) from t", manyRows)
	}
	if f.stream(driver.Statement{SQL: failing}, func(*driver.Batch) error { return nil }) == nil {
		f.Error("a query that fails at its last row seemed to reach its end")
	}
	err := f.stream(driver.Statement{SQL: "select * from t"}, func(*driver.Batch) error { return errEnough })
	if !errors.Is(err, errEnough) {
		f.Errorf("got %v, want the receiver's error", err)
	}
	f.wantKind("a missing table", f.stream(driver.Statement{SQL: "select * from missing"}, nil), driver.NotFound)

	unread, err := f.conn.Query(f.Context(), driver.Statement{SQL: "select * from t"})
	f.must(err)
	f.must(unread.Close())
	f.exec("drop table t")
}

// wantCancelled checks a call's error, and that the rollback which follows leaves the table t as it was.
func (f *fixture) wantCancelled(err error, rows int) {
	f.Helper()
	if !errors.Is(err, context.Canceled) {
		f.Errorf("got %v, want the context's error", err)
	}
	if f.conn.Broken() {
		f.conn.Close()
		f.conn = f.db.Connect(f.T)
	} else {
		f.must(f.conn.Rollback(f.Context()))
	}
	equal(f, "rows afterwards", f.fetch("select count(*) from t"), []string{fmt.Sprint(rows)})
}

func testCancelStatement(f *fixture) {
	const rows = 1000
	f.write(insertInto("t", f.pairs("t", f.d.TextType(20))), numbered(rows)...)
	f.must(f.conn.Begin(f.Context(), driver.Durable))
	f.exec("delete from t where id = 1")

	ctx, cancel := context.WithCancel(f.Context())
	defer time.AfterFunc(50*time.Millisecond, cancel).Stop()
	endless := "select count(*) from t a, t b, t c, t d where a.id + b.id + c.id + d.id < 0"
	_, err := f.conn.Exec(ctx, driver.Statement{SQL: endless})
	f.wantCancelled(err, rows)

	f.must(f.conn.Begin(f.Context(), driver.Durable))
	_, err = f.conn.Exec(ctx, driver.Statement{SQL: "delete from t"})
	f.wantCancelled(err, rows)
}

func testCancelStream(f *fixture) {
	load := insertInto("t", f.pairs("t", f.d.TextType(20)))
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	f.must(f.conn.Begin(ctx, driver.Durable))
	next, calls := batches(numbered(manyRows)), 0
	_, err := f.conn.Write(ctx, load, func() (*driver.Batch, error) {
		if calls++; calls == 2 {
			cancel()
		}
		return next()
	})
	f.wantCancelled(err, 0)

	const rows = 300
	f.write(load, numbered(rows)...)
	ctx, cancel = context.WithCancel(f.Context())
	defer cancel()
	f.must(f.conn.Begin(ctx, driver.Snapshot))
	query, err := f.conn.Query(ctx, driver.Statement{SQL: "select a.id, b.v from t a, t b, t c"})
	f.must(err)
	err = query.Read(ctx, query.Columns(), func(*driver.Batch) (*driver.Batch, error) {
		cancel()
		return &driver.Batch{}, nil
	})
	query.Close()
	f.wantCancelled(err, rows)
}
