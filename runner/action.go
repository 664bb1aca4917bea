package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"km/km/plan"
	"km/runner/driver"
)

// act carries out a step's action once, and returns its rows.
func (t *task) act(ctx context.Context, step *plan.Step) (rows int64, err error) {
	if err := t.reserve(ctx, step); err != nil {
		return 0, err
	}
	if err := t.sessions.Main.Label(ctx, t.plan.Name, step.Name); err != nil {
		return 0, err
	}
	var found *driver.Result
	switch action := step.Action.(type) {
	case plan.Execute:
		if step.Effect.Creates.Table != "" {
			rows, err = t.create(ctx, step, action.Statement)
		} else {
			rows, err = t.execute(ctx, step, action.Statement)
		}
	case plan.Query:
		if found, err = t.fetch(ctx, step, action.Statement, examplesShown+1); err == nil {
			rows = int64(len(found.Rows))
		}
	case plan.Count:
		rows, err = t.number(ctx, step, action.Statement)
		rows = max(rows, 0)
		t.noteRead(step, rows)
	case plan.Set:
		return 1, t.setBinds(ctx, step, action.Statement)
	case plan.Refresh:
		return 1, t.refresh(ctx, step, action)
	case plan.KeepErrors:
		return 0, t.keepErrorTable(ctx, step, action)
	case plan.Transfer:
		rows, err = t.transfer(ctx, step, action)
	case plan.Compare:
		return t.compare(ctx, step, action)
	case plan.ReadMarks:
		return t.readMarks(ctx)
	case plan.ReadWatermark:
		return 0, t.readWatermark(ctx)
	case plan.CompareKeys:
		return t.compareKeys(ctx, step, action)
	case plan.Stage:
		rows, err = t.stage(ctx, step, action)
	default:
		err = fmt.Errorf("the plan has an unknown action, %T", action)
	}
	if err != nil {
		return 0, err
	}
	return rows, t.react(step, rows, found)
}

func (t *task) noteRead(step *plan.Step, rows int64) {
	if step.Effect.Reads {
		t.guard.NoteRead(rows)
	}
}

func (t *task) execute(ctx context.Context, step *plan.Step, sql plan.Statement) (int64, error) {
	conn, statement, err := t.ready(ctx, step, sql)
	if err != nil {
		return 0, err
	}
	if e := &step.Effect; t.plan.Target != nil && (e.Creates.MayBe(t.plan.Target.Name) || e.Commit != nil) {
		defer t.catalog().Forget(t.plan.OwnConnection(), t.plan.Target.Name) // for the next mapping that looks
	}
	rows, err := conn.Exec(ctx, statement)
	if err != nil {
		return 0, err
	}
	t.noteRead(step, rows)
	return rows, t.drawn[step].covers(rows)
}

func (t *task) setBinds(ctx context.Context, step *plan.Step, query plan.Statement) error {
	found, err := t.fetch(ctx, step, query, 2)
	if err != nil {
		return err
	}
	if len(found.Rows) != 1 {
		return fmt.Errorf("a step with sets has to return one row, not %s", found.Describe())
	}
	for i, name := range found.Columns {
		t.set[strings.ToUpper(name)] = found.Rows[0][i]
	}
	return nil
}

// refresh gives a variable the value of its query, which runs once in a run.
func (t *task) refresh(ctx context.Context, step *plan.Step, action plan.Refresh) error {
	t.run.refreshing.Lock()
	defer t.run.refreshing.Unlock()
	name, variables := action.Variable, &t.run.options.Variables
	if i := slices.IndexFunc(*variables, func(v plan.Variable) bool { return v.Name == name && v.Refreshed }); i >= 0 {
		t.values[name] = valueOf((*variables)[i])
		return nil
	}
	found, err := t.fetch(ctx, step, action.Statement, 2)
	if err != nil {
		return err
	}
	value, hasDefault := t.values[name]
	switch {
	case len(found.Rows) == 1 && !found.Rows[0][0].Null:
		value = found.Rows[0][0]
	case len(found.Rows) > 1 || !hasDefault:
		return fmt.Errorf("variable %s needs one value, and its query found %s; a default covers no row and NULL", name, found.Describe())
	}
	variable := plan.Variable{Name: name, Value: value.Text, Number: value.Kind.IsNumber(), Refreshed: true}
	*variables, t.values[name] = append(*variables, variable), valueOf(variable)
	return nil
}
