package sqlite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"km/internal/base/sqlscan"
	"km/km/dialect"
	"km/runner/driver"
)

type conn struct {
	path        string // with symbolic links resolved
	statePrefix string

	mu           sync.Mutex // lets a Read and a Write take turns
	db           *database
	checksAtOnce bool         // see Defer
	transaction  *driver.Mode // nil outside one that Begin opened
	locks        []*fileLock
}

func (c *conn) Info() driver.Info                           { return driver.Info{} }
func (c *conn) Label(context.Context, string, string) error { return nil }

func (c *conn) Broken() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.db.isClosed()
}

func (c *conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.db.isClosed() {
		return nil
	}
	c.db.close()
	return c.releaseLocks()
}

func (c *conn) Now(ctx context.Context) (driver.Value, error) {
	now := dialect.AppendTime(nil, time.Now().Truncate(time.Microsecond), dialect.TimestampTZ)
	return driver.Value{Kind: dialect.TimestampTZ, Text: string(now)}, ctx.Err()
}

// enter gives work the library to itself, and interrupts it when ctx is done.
func (c *conn) enter(ctx context.Context, work func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.db.isClosed() {
		return &driver.Error{Kind: driver.Lost, Message: "the connection to " + c.path + " is closed"}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	c.db.ctx = ctx
	return work()
}

// use is enter for statements. After some errors SQLite rolls the whole
// transaction back by itself, and would then commit each later statement.
func (c *conn) use(ctx context.Context, work func() error) error {
	return c.enter(ctx, func() error {
		if c.transaction != nil && !c.db.inTransaction() {
			return &driver.Error{Code: "SQLITE_ABORT", Message: "an earlier statement has ended the transaction"}
		}
		return work()
	})
}

// tidy is enter for what has to happen even after a cancellation.
func (c *conn) tidy(work func()) {
	// It fails only on a closed connection, where nothing is left to tidy.
	_ = c.enter(context.Background(), func() error {
		work()
		return nil
	})
}

// bound is a prepared statement with its values.
type bound struct {
	prepared
	source *sqlscan.Statement
	values buffer
}

func (b *bound) close() {
	b.finalize()
	b.values.free(b.db.tls)
}

func (c *conn) bind(statement driver.Statement) (*bound, error) {
	source, err := statement.Scan(dialect.SQLite)
	if err == nil {
		source, err = c.db.strict(source)
	}
	if err != nil {
		return nil, err
	}
	names := source.Binds()
	s, err := c.db.prepare(source.Rewrite(func(name string) string { return fmt.Sprint("?", slices.Index(names, name)+1) }))
	if err != nil {
		return nil, err
	}
	var row driver.Batch
	kinds := make([]dialect.Kind, len(names))
	for i, name := range names {
		var text []byte
		kinds[i], text = stored(statement.Binds[name])
		row.Append(text)
	}
	b := &bound{prepared: s, source: source}
	if err = b.values.fill(c.db.tls, row.Data); err == nil {
		err = s.bindRow(kinds, 0, row.Data, b.values.address)
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// stored returns a statement's value as SQLite is to see it; nil is NULL.
func stored(value driver.Value) (dialect.Kind, []byte) {
	text := append([]byte{}, value.Text...)
	switch {
	case value.Null:
		return value.Kind, nil
	case value.Kind == dialect.TimestampTZ:
		// The form of CURRENT_TIMESTAMP.
		if moment, ok := dialect.ParseTime(text); ok {
			return dialect.Text, dialect.AppendTime(nil, moment, dialect.Timestamp)
		}
	case value.Kind == dialect.Decimal:
		// Digits that a float would lose stay text.
		if _, err := (&dialect.Fitter{To: dialect.SQLite.MustParseType("NUMERIC")}).Fit(text); err != nil {
			return dialect.Text, text
		}
	}
	return value.Kind, text
}

// with runs work on a statement that is prepared and bound.
func (c *conn) with(ctx context.Context, statement driver.Statement, work func(*bound) error) error {
	return c.use(ctx, func() error {
		b, err := c.bind(statement)
		if err != nil {
			return err
		}
		defer b.close()
		return c.db.nameForeignKeys(work(b), b.source.Table.Table)
	})
}

func (c *conn) Exec(ctx context.Context, statement driver.Statement) (rows int64, err error) {
	if table, column, retypes := sqlscan.Retyping(dialect.SQLite, statement.SQL); retypes {
		return 0, c.use(ctx, func() error { return c.db.retype(table, column) })
	}
	err = c.with(ctx, statement, func(b *bound) (err error) {
		rows, err = b.run(b.source.Kind)
		return cmp.Or(err, c.checkDeferred())
	})
	return rows, err
}

// run runs the statement and counts as Exec does.
func (s prepared) run(kind sqlscan.Kind) (int64, error) {
	switch returned, err := s.finish(); {
	case err != nil:
		return 0, err
	case kind.IsDML():
		return s.db.changes(), nil
	case kind == sqlscan.Query:
		return returned, nil
	}
	return 0, nil
}

func (c *conn) Fetch(ctx context.Context, statement driver.Statement, limit int) (*driver.Result, error) {
	result := &driver.Result{}
	err := c.with(ctx, statement, func(b *bound) error {
		columns := b.columns()
		for _, column := range columns {
			result.Columns = append(result.Columns, column.Name)
		}
		// A statement that writes has to reach its end, or a failure to commit would go unseen.
		for len(result.Rows) < limit || b.source.Kind != sqlscan.Query {
			if more, err := b.step(); !more {
				return err
			}
			if len(result.Rows) < limit {
				result.Rows = append(result.Rows, b.row(columns))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// row gives each value of the current row the kind of its storage class.
func (s prepared) row(columns []driver.Column) []driver.Value {
	values := make([]driver.Value, len(columns))
	for i, column := range columns {
		text, tag := s.appendColumn(nil, i, column.Type.Kind)
		kind, _ := driver.Untag([]byte{tag})
		if tag == 0 {
			kind = column.Type.Kind
		}
		values[i] = driver.Value{Kind: kind, Text: string(text), Null: tag == 0}
	}
	return values
}
