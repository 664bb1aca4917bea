package sqlite

import (
	"context"
	"errors"
	"fmt"

	sqlite3 "modernc.org/sqlite/lib"

	"km/internal/sqlscan"
	"km/km/dialect"
	"km/runner/driver"
)

// loader runs one statement for many rows.
type loader struct {
	source  *sqlscan.Statement
	kinds   []dialect.Kind
	oneRow  prepared
	values  buffer // a copy of the current batch
	changed int64
}

func (c *conn) Write(ctx context.Context, load driver.Load, next func() (*driver.Batch, error)) (int64, error) {
	source, uses, err := load.Scan(dialect.SQLite)
	if err != nil {
		return 0, err
	}
	l := &loader{source: source}
	for _, column := range load.Columns {
		kind := column.Type.Kind
		if column.Type.StoredAsText() {
			kind = dialect.Text
		}
		l.kinds = append(l.kinds, kind)
	}
	sql := source.Rewrite(func(string) string {
		parameter := uses[0] + 1
		uses = uses[1:]
		return fmt.Sprint("?", parameter)
	})

	var ownTransaction bool
	defer c.tidy(func() { l.close(c.db) })
	err = c.use(ctx, func() (err error) {
		if l.oneRow, err = c.db.prepare(sql); err != nil || c.db.inTransaction() {
			return err
		}
		if err = c.db.run("begin immediate"); err == nil {
			ownTransaction, c.transaction = true, new(driver.Durable)
		}
		return err
	})
	if err == nil {
		err = c.writeBatches(ctx, l, next)
	}
	if ownTransaction {
		err = c.conclude(ctx, err)
	}
	if err != nil {
		return 0, err
	}
	return l.changed, nil
}

// conclude ends the transaction that a Write opened for itself.
func (c *conn) conclude(ctx context.Context, err error) error {
	if err == nil {
		if err = c.Commit(ctx); err == nil {
			return nil
		}
	}
	if failed := c.Rollback(ctx); failed != nil {
		return errors.Join(err, failed)
	}
	return err
}

func (c *conn) writeBatches(ctx context.Context, l *loader, next func() (*driver.Batch, error)) error {
	for {
		batch, err := next()
		if batch == nil || err != nil {
			return err
		}
		if err := c.use(ctx, func() error { return c.db.nameForeignKeys(l.write(batch), l.source.Table.Table) }); err != nil {
			return err
		}
	}
}

func (l *loader) write(batch *driver.Batch) error {
	s := l.oneRow
	if err := l.values.fill(s.db.tls, batch.Data); err != nil {
		return err
	}
	address := l.values.address
	for row := range batch.Rows() {
		if err := s.bindRow(l.kinds, 0, row, address); err != nil {
			return err
		}
		changed, err := s.run(l.source.Kind)
		if err != nil {
			return err
		}
		l.changed, address = l.changed+changed, address+uintptr(len(row))
	}
	return nil
}

func (l *loader) close(db *database) {
	if l.oneRow.handle != 0 {
		l.oneRow.finalize()
	}
	l.values.free(db.tls)
}

// bindRow binds a row, a copy of which lies at address, to the parameters that follow the first skipped.
func (s prepared) bindRow(kinds []dialect.Kind, skipped int, row driver.Row, address uintptr) error {
	end := address + uintptr(len(row))
	for i, kind := range kinds {
		var value []byte
		value, row = row.Next()
		if code := s.bind(int32(skipped+i+1), kind, value, end-uintptr(len(row)+len(value))); code != sqlite3.SQLITE_OK {
			return s.db.check(code)
		}
	}
	return nil
}
