package runner

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"km/internal/base/sqlscan"
	"km/km/dialect"
	"km/km/plan"
	"km/runner/driver"
)

func valueOf(variable plan.Variable) driver.Value {
	if variable.Number {
		return driver.Value{Kind: dialect.Decimal, Text: variable.Value}
	}
	return driver.Text(variable.Value)
}

// value returns what a step binds under a name. step may be nil.
func (t *task) value(step *plan.Step, name string) (driver.Value, bool) {
	if number, known := t.drawn[step].bound(name); known {
		return driver.Value{Kind: dialect.Integer, Text: number}, true
	}
	if value, known := t.set[strings.ToUpper(name)]; known {
		return value, true
	}
	return t.runValue(name)
}

// runValue returns a variable, or what the run itself supplies under a name.
func (t *task) runValue(name string) (driver.Value, bool) {
	if total := t.guard.Of(plan.TotalNamed(name)); total != nil {
		return driver.Integer(*total), true
	}
	value, known := t.values[name]
	return value, known
}

// setValues gives the variables their values, and notes the time.
func (t *task) setValues(ctx context.Context) (err error) {
	t.values[plan.RunID] = driver.Text(t.run.options.RunID)
	t.values[plan.AttemptID] = driver.Text(strconv.FormatInt(t.attempt, 10))
	for _, variable := range t.plan.Variables {
		t.values[variable.Name] = valueOf(variable)
	}
	t.values[plan.RunTime], err = t.sessions.Main.Now(ctx)
	return err
}

// fill gives a statement the values of its binds and pastes.
func (t *task) fill(step *plan.Step, sql plan.Statement) (statement driver.Statement, err error) {
	statement = driver.Statement{SQL: sql.SQL, Binds: map[string]driver.Value{}}
	for _, name := range sql.Binds {
		if value, known := t.value(step, name); known {
			statement.Binds[name] = value
		}
	}
	if len(sql.Pastes) == 0 {
		return statement, nil
	}
	statement.SQL, err = sqlscan.PasteInto(t.plan.Connections[sql.Connection].Dialect, sql.SQL, func(name string) (string, bool) {
		if number, known := t.drawn[step].pasted(name); known {
			return number, true
		}
		value, known := t.runValue(name)
		return value.Text, known && slices.Contains(sql.Pastes, name)
	})
	return statement, err
}

// ready fills a statement that moves no rows through km, and finds its connection.
func (t *task) ready(ctx context.Context, step *plan.Step, sql plan.Statement) (driver.Conn, driver.Statement, error) {
	statement, err := t.fill(step, sql)
	if err != nil {
		return nil, statement, err
	}
	conn, err := t.connFor(ctx, sql)
	return conn, statement, err
}

func (t *task) connFor(ctx context.Context, sql plan.Statement) (driver.Conn, error) {
	if sql.Connection == t.plan.Connection {
		return t.sessions.Main, nil
	}
	return t.sessions.Side(ctx, t.plan.Connections[sql.Connection])
}

func (t *task) fetch(ctx context.Context, step *plan.Step, query plan.Statement, limit int) (*driver.Result, error) {
	conn, statement, err := t.ready(ctx, step, query)
	if err != nil {
		return nil, err
	}
	return conn.Fetch(ctx, statement, limit)
}

func (t *task) number(ctx context.Context, step *plan.Step, query plan.Statement) (int64, error) {
	found, err := t.fetch(ctx, step, query, 2)
	if err != nil {
		return 0, err
	}
	return found.WholeNumber()
}

// count asks one of the guard's queries.
func (t *task) count(ctx context.Context, query plan.Statement, ignore ...string) (int64, error) {
	return t.ignoring(ctx, ignore, func() (int64, error) { return t.number(ctx, nil, query) })
}
