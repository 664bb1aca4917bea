// Package transfer moves rows through km: from a query, converted to their
// destination's types, into a statement; all of them, or those that differ.
package transfer

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"km/km/dialect"
	"km/km/plan"
	"km/runner/driver"
	"km/runner/internal/sequence"
)

// batchesInFlight lets reading, converting and writing overlap, and bounds the memory of a transfer.
const batchesInFlight = 4

// Destination is where rows are bound for.
type Destination struct {
	Conn    driver.Conn
	Dialect dialect.Dialect
	Columns []plan.Column
	// CarriesMisfits lets a value that does not fit travel on as NULL, with its reason.
	CarriesMisfits bool
	// ReadsFirst is set where the source's query runs on Conn, and that cannot read and write at once.
	ReadsFirst bool
	// KeysAreUnique is set where a comparison need not look for keys that repeat.
	KeysAreUnique bool
	// DoubtsAll is set where a comparison has to pass on every source row.
	DoubtsAll bool
	// MayPause is set where nothing needs the source's connection between a comparison and its Stage.
	MayPause bool
	// Progress is told how many rows have been read so far.
	Progress func(rows int64)
}

// Load is the statement that takes the rows.
type Load struct {
	SQL   string
	Binds []string
	// Value and Sequence supply the binds that are no column of the rows. Sequence returns nil for one that draws no number.
	Value    func(bind string) (driver.Value, bool)
	Sequence func(bind string) Draw
}

// Draw reserves numbers.
type Draw func(ctx context.Context, count int64) (*sequence.Block, error)

// Query is one that has begun.
type Query struct {
	rows        driver.Rows
	sql         string
	textIsBytes bool  // see driver.Info
	kept        *bool // a comparison has yet to read the rest, and closes it then
}

// QueryError is the failure of a query, and not of the statement that it feeds.
type QueryError struct {
	SQL string
	Err error
}

func (e *QueryError) Error() string { return e.Err.Error() }
func (e *QueryError) Unwrap() error { return e.Err }

// Open begins a query. shown is its SQL for messages.
func Open(ctx context.Context, from driver.Source, statement driver.Statement, shown string) (Query, error) {
	rows, err := from.Query(ctx, statement)
	if err != nil {
		return Query{}, &QueryError{shown, err}
	}
	return Query{rows, shown, from.Info().TextIsBytes, new(bool)}, nil
}

// Close ends the query, whether or not it was read.
func (q Query) Close() {
	if !*q.kept {
		_ = q.rows.Close() // reading has reported what matters
	}
}

// Copy runs the load for every row of a query.
func (d *Destination) Copy(ctx context.Context, source Query, load Load) (read, written int64, err error) {
	fit := d.newConverter(source, nil)
	if d.ReadsFirst {
		if source, err = source.spool(ctx, fit.wanted); err != nil {
			return 0, 0, err
		}
		defer source.Close()
	}
	written, err = d.write(ctx, load, fit, func(ctx context.Context, out *binder) error {
		return source.read(ctx, fit, func(batch *driver.Batch) error {
			read += int64(batch.Len())
			d.Progress(read)
			return out.addAll(ctx, batch)
		})
	})
	return read, written, err
}

// read passes on every batch, fitted to its destination, and returns nil only if it reached the end.
func (q Query) read(ctx context.Context, fit *converter, take func(*driver.Batch) error) error {
	var takeErr error
	err := q.rows.Read(ctx, fit.wanted, func(batch *driver.Batch) (*driver.Batch, error) {
		var fitted *driver.Batch
		if fitted, takeErr = fit.fit(batch); takeErr == nil {
			takeErr = take(fitted)
		}
		fit.out.Reset()
		batch.Reset()
		return batch, takeErr
	})
	if err == nil || takeErr != nil {
		return takeErr
	}
	// The kind of error is dropped: a value that the source cannot compute is not a bad row of the target's.
	if driver.KindOf(err) == driver.BadValue {
		err = fmt.Errorf("%s", err.Error())
	}
	return &QueryError{q.sql, fmt.Errorf("reading: %w", err)}
}

// write runs the load for the rows that produce adds, while it is still adding them.
func (d *Destination) write(ctx context.Context, load Load, fit *converter, produce func(context.Context, *binder) error) (int64, error) {
	out, err := d.newBinder(load, fit)
	if err != nil {
		return 0, err
	}
	full, empty := make(chan *driver.Batch, batchesInFlight), make(chan *driver.Batch, batchesInFlight)
	for range batchesInFlight - 1 {
		empty <- driver.NewBatch()
	}
	// The writer ends through next, not through its context, so that it can abort its load in good order.
	producer, producing := errgroup.WithContext(ctx)
	producing, stop := context.WithCancel(producing)
	defer stop()
	out.send = func(batch *driver.Batch) (*driver.Batch, error) {
		full <- batch
		select {
		case next := <-empty:
			return next, nil
		case <-producing.Done():
			return nil, producing.Err()
		}
	}
	producer.Go(func() error {
		defer close(full)
		if err := produce(producing, out); err != nil {
			return err
		}
		return out.flush()
	})
	var current *driver.Batch
	written, err := d.Conn.Write(ctx, out.load, func() (*driver.Batch, error) {
		if current != nil {
			current.Reset()
			empty <- current
		}
		if current = <-full; current == nil {
			return nil, producer.Wait()
		}
		return current, nil
	})
	stop()
	if producerErr := producer.Wait(); err == nil {
		err = producerErr
	}
	for len(empty) > 0 {
		(<-empty).Release()
	}
	return written, err
}
