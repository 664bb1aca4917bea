package sqlite

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"km/km/dialect"
	"km/runner/driver"
)

// query has been prepared, and runs when it is read.
type query struct {
	conn      *conn
	statement *bound // nil once it is closed
	columns   []driver.Column
}

func (c *conn) Query(ctx context.Context, statement driver.Statement) (driver.Rows, error) {
	q := &query{conn: c}
	err := c.use(ctx, func() (err error) {
		if q.statement, err = c.bind(statement); err != nil {
			return err
		}
		if q.columns = q.statement.columns(); len(q.columns) == 0 {
			q.statement.close()
			return errors.New("the statement returns no columns")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return q, nil
}

func (q *query) Columns() []driver.Column { return q.columns }

func (q *query) Close() error {
	q.conn.tidy(func() {
		if q.statement != nil {
			q.statement.close()
			q.statement = nil
		}
	})
	return nil
}

func (q *query) Read(ctx context.Context, wanted []driver.Column, emit func(*driver.Batch) (*driver.Batch, error)) error {
	defer q.Close() // an open query keeps other processes from committing
	if len(wanted) != len(q.columns) {
		return fmt.Errorf("the query has %d columns, and %d are wanted", len(q.columns), len(wanted))
	}
	return driver.Pump(func(batch *driver.Batch) (bool, error) {
		var more bool
		err := q.conn.use(ctx, func() (err error) {
			more, err = q.fill(batch, wanted)
			return err
		})
		return !more, err
	}, emit)
}

// fill reports whether rows may be left.
func (q *query) fill(batch *driver.Batch, wanted []driver.Column) (bool, error) {
	if q.statement == nil {
		return false, errors.New("the query is closed")
	}
	s := q.statement.prepared
	for !batch.Full() {
		if more, err := s.step(); !more {
			return false, err
		}
		// SQLite prepares a statement again if the schema has changed.
		if batch.Len() == 0 && s.width() != len(q.columns) {
			return false, errors.New("the query's columns changed after it began; run it again")
		}
		for i := range wanted {
			batch.Data = s.appendValue(batch.Data, i, q.columns[i].Type.Kind, wanted[i].Type.Kind == dialect.Any)
		}
		batch.EndRow()
	}
	return true, nil
}

// appendValue appends a value of the current row in the form of a driver.Row.
func (s prepared) appendValue(dst []byte, i int, declared dialect.Kind, tagged bool) []byte {
	start := len(dst)
	if dst = append(dst, 0, 0, 0, 0); tagged {
		dst = append(dst, 0)
	}
	dst, tag := s.appendColumn(dst, i, declared)
	if tag == 0 {
		return driver.AppendValue(dst[:start], nil)
	}
	if tagged {
		dst[start+4] = tag
	}
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}
