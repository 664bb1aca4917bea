package runner

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"km/km/plan"
	"km/runner/driver"
)

// batchesInFlight lets reading, converting and writing overlap, and bounds the memory of a transfer.
const batchesInFlight = 4

// transfer runs a step's statement for the rows of its source query.
func (j *job) transfer(ctx context.Context, step *plan.Step) (int64, error) {
	switch {
	case step.TargetSQL == "":
		return j.fromSource(ctx, step, func(source query) (int64, error) { return j.copyRows(ctx, step, source) })
	case j.comparison == nil:
		if err := j.readBothSides(ctx, step); err != nil {
			return 0, err
		}
	}
	return j.stageDifferences(ctx, step)
}

func (j *job) readBothSides(ctx context.Context, step *plan.Step) error {
	_, err := j.fromSource(ctx, step, func(source query) (_ int64, err error) {
		j.comparison, err = j.compare(ctx, step, source)
		return 0, err
	})
	return err
}

// fromSource begins a step's source query, for as long as use takes.
func (j *job) fromSource(ctx context.Context, step *plan.Step, use func(query) (int64, error)) (written int64, err error) {
	var conn driver.Conn
	if from := j.plan.Connections[step.SourceConnection]; step.ReadsWork {
		conn, err = j.borrow(ctx, from, workRole, false)
	} else {
		conn, err = j.reader(ctx, from)
	}
	if err != nil {
		return 0, err
	}
	open := func() error {
		source, err := j.openQuery(ctx, conn, step, step.SourceSQL, step.SourceConnection)
		if err == nil {
			defer source.rows.Close()
			written, err = use(source)
		}
		return err
	}
	if conn == j.home && !j.inTransaction {
		// A connection that is reading cannot wait to become the one writer, so it becomes that first.
		err = inTransaction(ctx, conn, open)
	} else {
		err = open()
	}
	return written, err
}

func (j *job) copyRows(ctx context.Context, step *plan.Step, source query) (int64, error) {
	fit := j.newFitter(step, source.rows.Columns(), nil)
	var read int64
	written, err := j.write(ctx, step, fit, func(ctx context.Context, out *shaper) error {
		return source.read(ctx, fit, func(batch *driver.Batch) error {
			read += int64(batch.Len())
			j.Observe(Event{Mapping: j.plan.Name, Step: step.Name, Rows: read, Expected: j.expected})
			for row := range batch.Rows() {
				if err := out.add(ctx, row, false); err != nil {
					return err
				}
			}
			return nil
		})
	})
	j.noteRead(step, read)
	return written, err
}

func (j *job) noteRead(step *plan.Step, rows int64) {
	if step.Counter == plan.Read || step.Path == plan.Direct {
		j.result.Read, j.countedRead = j.result.Read+rows, true
	}
}

// query is one that has begun. Its errors name its own SQL, not that of the statement that it feeds.
type query struct {
	rows driver.Rows
	step string
	sql  string
}

func (j *job) openQuery(ctx context.Context, conn driver.Conn, step *plan.Step, sql, connection string) (query, error) {
	q := query{step: step.Name, sql: sql}
	statement, err := j.statement(step, sql, connection)
	if err == nil && conn != j.home {
		err = conn.Label(ctx, j.plan.Name, step.Name)
	}
	if err == nil {
		q.rows, err = conn.Query(ctx, statement)
	}
	if err != nil {
		return q, &StepError{q.step, q.sql, err}
	}
	return q, nil
}

// read passes on every batch, fitted to its destination, and returns nil only if it reached the end.
func (q query) read(ctx context.Context, fit *fitter, take func(*driver.Batch) error) error {
	var takeErr error
	err := q.rows.Read(ctx, fit.wanted, func(batch *driver.Batch) (*driver.Batch, error) {
		var fitted *driver.Batch
		if fitted, takeErr = fit.fit(batch); takeErr == nil {
			takeErr = take(fitted)
		}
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
	return &StepError{q.step, q.sql, fmt.Errorf("reading: %w", err)}
}

// write runs the step's statement for the rows that produce adds, while it is still adding them.
func (j *job) write(ctx context.Context, step *plan.Step, fit *fitter, produce func(context.Context, *shaper) error) (int64, error) {
	statement, err := j.statement(step, step.SQL, step.Connection)
	if err != nil {
		return 0, err
	}
	out, err := j.newShaper(step, statement.SQL, fit)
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
			next.Reset()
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
	written, err := j.home.Write(ctx, out.load, func() (*driver.Batch, error) {
		if current != nil {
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
