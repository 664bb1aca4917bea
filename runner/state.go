package runner

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
)

// stateFormat is the version of the KM_* tables that this km reads and writes.
const stateFormat = 1

// state is km's own tables in one work schema.
type state struct {
	dialect dialect.Dialect
	schema  string
}

// stateStatus remembers that a work schema's tables are in place.
type stateStatus struct {
	mutex sync.Mutex
	ready bool
}

func (s *state) table(name string) string { return s.dialect.Qualify(s.schema, s.dialect.Fold(name)) }

func text(value string) driver.Value { return driver.Value{Kind: dialect.Text, Text: value} }

// stateOf returns the state in a connection's work schema, and makes its tables if they are missing.
func (r *Runner) stateOf(ctx context.Context, conn driver.Conn, c plan.Connection) (*state, error) {
	key := dictionaryOf(c) + "\x00" + c.WorkSchema
	r.mutex.Lock()
	if r.states[key] == nil {
		r.states[key] = &stateStatus{}
	}
	status := r.states[key]
	r.mutex.Unlock()

	status.mutex.Lock()
	defer status.mutex.Unlock()
	s := &state{c.Dialect, c.WorkSchema}
	if !status.ready {
		exists, err := s.exists(ctx, conn)
		if err == nil && !exists {
			err = s.create(ctx, conn)
		}
		if err != nil {
			return nil, fmt.Errorf("km's own tables: %w", err)
		}
		status.ready = true
	}
	return s, nil
}

// exists reports whether the tables are there, and fails if they are of a format that this km does not know.
func (s *state) exists(ctx context.Context, conn driver.Conn) (bool, error) {
	found, err := conn.Fetch(ctx, driver.Statement{SQL: "select max(FORMAT_VERSION) from " + s.table("KM_FORMAT")}, 1)
	if driver.KindOf(err) == driver.NotFound || err == nil && found.Rows[0][0].Null {
		return false, nil
	} else if err != nil {
		return false, err
	}
	version, err := wholeNumber(found)
	if err == nil && version > stateFormat {
		err = fmt.Errorf("they have format %d, and this km reads up to %d; install a newer km", version, stateFormat)
	}
	return true, err
}

// create can be cut short or run twice at once: the version, which marks the tables as complete, comes last.
func (s *state) create(ctx context.Context, conn driver.Conn) error {
	d := s.dialect
	types := strings.NewReplacer("NAME_TYPE", d.TextType(300).Name, "WORD_TYPE", d.TextType(20).Name, "TEXT_TYPE", d.TextType(0).Name,
		"INTEGER_TYPE", d.IntegerType().Name, "TIME_TYPE", d.Convert(dialect.Type{Kind: dialect.Timestamp, Scale: 6}).Name)
	for _, table := range [][2]string{
		{"KM_TARGETS", "WORK_NAME NAME_TYPE not null primary key, TARGET_NAME NAME_TYPE not null"},
		{"KM_SEQUENCES", "SEQUENCE_NAME NAME_TYPE not null primary key, LAST_GIVEN INTEGER_TYPE not null"},
		{"KM_RUNS", `PROJECT NAME_TYPE not null, MAPPING_NAME NAME_TYPE not null, ATTEMPT_ID INTEGER_TYPE not null, RUN_ID NAME_TYPE not null,
			TARGET_NAME NAME_TYPE not null, STATUS WORD_TYPE not null, STARTED_UTC TIME_TYPE not null, MILLISECONDS INTEGER_TYPE not null,
			ROWS_READ INTEGER_TYPE not null, ROWS_INSERTED INTEGER_TYPE not null, ROWS_UPDATED INTEGER_TYPE not null,
			ROWS_DELETED INTEGER_TYPE not null, ROWS_REJECTED INTEGER_TYPE not null, DETAIL TEXT_TYPE,
			primary key (PROJECT, MAPPING_NAME, ATTEMPT_ID)`},
		{"KM_FORMAT", "FORMAT_VERSION INTEGER_TYPE not null primary key"},
	} {
		_, err := conn.Exec(ctx, driver.Statement{SQL: fmt.Sprintf("create table %s (%s)", s.table(table[0]), types.Replace(table[1]))})
		if err != nil && driver.KindOf(err) != driver.Exists {
			return err
		}
	}
	return insertOnce(ctx, conn, driver.Statement{SQL: fmt.Sprintf("insert into %s (FORMAT_VERSION) values (%d)", s.table("KM_FORMAT"), stateFormat)})
}

// insertOnce inserts a row that another run may just have inserted.
func insertOnce(ctx context.Context, conn driver.Conn, insert driver.Statement) error {
	if _, err := conn.Exec(ctx, insert); driver.KindOf(err) != driver.Duplicate {
		return err
	}
	return nil
}

// sequenceCell makes sure that a standard sequence has its row, and returns the statements that move and read it.
func (s *state) sequenceCell(ctx context.Context, conn driver.Conn, sequence *plan.Sequence) (advance, read string, err error) {
	table, where := s.table("KM_SEQUENCES"), " where SEQUENCE_NAME = "+s.dialect.Literal(sequence.Stored)
	advance, read = "update "+table+" set LAST_GIVEN = LAST_GIVEN + :"+plan.CountBind+where, "select LAST_GIVEN from "+table+where
	found, err := conn.Fetch(ctx, driver.Statement{SQL: read}, 1)
	if err == nil && len(found.Rows) == 0 {
		err = insertOnce(ctx, conn, driver.Statement{
			SQL:   "insert into " + table + " (SEQUENCE_NAME, LAST_GIVEN) values (:NAME, :LAST)",
			Binds: map[string]driver.Value{"NAME": text(sequence.Stored), "LAST": integer(sequence.Start - sequence.Increment)},
		})
	}
	return advance, read, err
}

// claim makes sure that the work tables' names are this target's, before anything drops them.
func (j *job) claim(ctx context.Context) (err error) {
	if j.state, err = j.stateOf(ctx, j.home, j.plan.Home()); err != nil {
		return err
	}
	table, target := j.state.table("KM_TARGETS"), j.targetName()
	binds := map[string]driver.Value{"WORK": text(j.plan.Work.Errors.Table), "TARGET": text(target.String())}
	found, err := j.home.Fetch(ctx, driver.Statement{SQL: "select TARGET_NAME from " + table + " where WORK_NAME = :WORK", Binds: binds}, 1)
	const remedy = "; set work_prefix on the connection, so that km uses other names"
	switch {
	case err != nil:
		return err
	case len(found.Rows) > 0 && found.Rows[0][0].Text != target.String():
		return refusef("the work tables of %s would have the names of those of %s%s", target, found.Rows[0][0].Text, remedy)
	case len(found.Rows) == 0:
		if taken := j.existing(j.plan.Work.Tables()); len(taken) > 0 {
			return refusef("km has never run for %s, but finds %s already there, perhaps ODI's%s", j.result.Target, strings.Join(taken, " and "), remedy)
		}
		if _, err = j.home.Exec(ctx, driver.Statement{SQL: "insert into " + table + " (WORK_NAME, TARGET_NAME) values (:WORK, :TARGET)", Binds: binds}); err != nil {
			return err
		}
	}
	if j.purpose != loading {
		return nil
	}
	return j.readHistory(ctx)
}

func (j *job) existing(names []schema.Name) []string {
	var existing []string
	for _, name := range names {
		if j.table(j.plan.Target.Connection, name) != nil {
			existing = append(existing, name.String())
		}
	}
	return existing
}
