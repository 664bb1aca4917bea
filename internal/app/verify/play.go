package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"km/internal/app/sandbox"
	"km/internal/app/workflow"
	"km/internal/base/sqlscan"
	"km/km"
	"km/km/plan"
	"km/runner"
	"km/runner/driver"
)

// route is the way by which rows reach the target.
type route struct {
	lkm string
	// direct lets an empty target be filled without the module's ordinary steps.
	direct bool
}

// outcome is what one run did.
type outcome struct {
	run
	before, after []row
	plan          *plan.Plan // nil where none could be rendered, and then problems says why
	problems      km.Problems
	result        *runner.Result
	rejected      []row    // the keys in the error table
	leftovers     []string // the work tables that it did not drop
	// incomplete is set where a step was withheld, or could not run on this engine.
	incomplete bool
}

// play takes a scenario's tables through its runs, and stops after one that has no plan.
func (v *verifier) play(ctx context.Context, s *scenario, by route) (*tables, []*outcome, error) {
	t, err := v.tablesFor(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	rows, _ := parseRows(s.target)
	for i := range rows {
		rows[i] = v.stamped(t, rows[i], "INSERTED_FLAG")
	}
	var outcomes []*outcome
	for _, r := range s.runs {
		o := &outcome{run: r}
		for _, r := range rows {
			o.before = append(o.before, r.aged())
		}
		if err := v.perform(ctx, t, v.mapping(s, t, by.lkm), by, o); err != nil {
			return nil, nil, err
		}
		if outcomes, rows = append(outcomes, o), o.after; o.plan == nil {
			return t, outcomes, nil
		}
	}
	// The next scenario may share these tables, and must find no errors to recycle, and no rows in the module's own.
	for _, need := range outcomes[0].plan.Needs {
		if err := v.target.execIfPresent(ctx, v.target.Dialect.DropTable(need.Table.SQL(v.target.Dialect))); err != nil {
			return nil, nil, err
		}
	}
	errorTable := outcomes[0].plan.Work.Errors.SQL(v.target.Dialect)
	return t, outcomes, v.target.execIfPresent(ctx, "delete from "+errorTable)
}

// tablesFor makes the tables that a scenario needs, unless an earlier one has.
func (v *verifier) tablesFor(ctx context.Context, s *scenario) (*tables, error) {
	// A first load needs the constraint in any case, or it would never take the direct path.
	d := design{s.layout, !v.repeatsKeys() || s.target == ""}
	if t := v.tables[d]; t != nil {
		return t, nil
	}
	t := v.designTables(d, tag+"_", len(v.tables)+1)
	v.tables[d] = t
	var err error
	if d.layout == withParent {
		rows, _ := parseRows("10, 20")
		if err = v.target.create(ctx, t.parent, t.watched[id].definition(v.target.Dialect, 0)+" not null primary key"); err == nil {
			err = v.target.fill(ctx, t.parent, t.key(), rows)
		}
	}
	if err == nil {
		err = v.target.create(ctx, t.target, t.targetDefinition(v.target.Dialect, v.target.sql(t.parent)))
	}
	if err == nil {
		err = v.source.create(ctx, t.source, t.sourceDefinition(v.source.Dialect))
	}
	return t, err
}

// perform sets the tables up, runs the mapping as `km run` would, and fills in the outcome.
func (v *verifier) perform(ctx context.Context, t *tables, mapping mappingFile, by route, o *outcome) error {
	if err := v.source.fill(ctx, t.source, t.sourceColumns(), slices.Concat(parseRows(o.source))); err != nil {
		return err
	}
	if err := v.target.fill(ctx, t.target, t.watched, o.before); err != nil {
		return err
	}
	project, err := v.scratchProject(mapping)
	if err != nil {
		return err
	}
	request := workflow.Request{Starting: func(plans []*plan.Plan) { v.adapt(plans[0], by, o) }}
	if o.static {
		request.Action = workflow.Check
	}
	report, err := workflow.Do(ctx, v.box.Runner, project, request)
	switch problems, unrendered := errors.AsType[km.Problems](err); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case unrendered:
		v.noteProblems(problems, o)
		return nil
	case err != nil:
		return err
	case o.plan == nil, driver.KindOf(report.Mappings[0].Err) == driver.Lost: // no fault of the module's
		return report.Mappings[0].Err
	}
	o.result = report.Mappings[0]
	v.noteSteps(o)
	return v.inspect(ctx, t, o)
}

// mishapStep is the step that verify adds to make a run fail.
const mishapStep = "Fail on purpose"

// adapt fits a plan to the route, the fence and the run's mishap.
func (v *verifier) adapt(p *plan.Plan, by route, o *outcome) {
	o.plan = p
	p.Steps = slices.DeleteFunc(p.Steps, func(step plan.Step) bool {
		if step.When.Path == plan.Direct && !by.direct || step.Phase == plan.Failure || step.Phase == plan.Cleanup && o.mishap == killed {
			return true
		}
		why := objection(p, &step)
		if why != "" {
			v.noteObstacle(Obstacle{step.Name, why}, o)
		}
		return why != ""
	})
	for _, need := range slices.Backward(p.Needs) {
		p.Steps = slices.Insert(p.Steps, 0, plan.Step{
			Name: "Create " + need.Table.Table + ", which the module needs", Phase: plan.Prepare, When: plan.Condition{Path: plan.Opening},
			Action: plan.Execute{Statement: plan.Statement{Connection: p.Connection, SQL: need.DDL}}, Then: plan.Reaction{Ignore: []string{"exists"}},
		})
	}
	if o.mishap == 0 {
		return
	}
	fail := plan.Execute{Statement: plan.Statement{Connection: p.Connection, SQL: "delete from " + v.target.sql(tag+"_MISSING")}}
	p.Steps = append(p.Steps, plan.Step{Name: mishapStep, Phase: plan.Apply, When: plan.Condition{Path: plan.Both}, Action: fail})
}

// objection says why a step could reach beyond the sandbox, or returns "".
func objection(p *plan.Plan, step *plan.Step) string {
	for _, statement := range step.Action.Statements() {
		d := p.Connections[statement.Connection].Dialect
		if escape := sandbox.Objection(d, statement.SQL); escape != nil {
			return escape.Reason
		}
		if parsed, _ := sqlscan.Parse(d, statement.SQL); step.Effect.Opaque && parsed.Kind == sqlscan.Query && !d.IsFile() {
			return "it is there to call a function, which could touch a real table"
		}
	}
	return ""
}

func (v *verifier) noteObstacle(obstacle Obstacle, o *outcome) {
	o.incomplete = true
	known := func(other Obstacle) bool { return other == obstacle || other.Step != "" && other.Step == obstacle.Step }
	if !slices.ContainsFunc(v.obstacles, known) {
		v.obstacles = append(v.obstacles, obstacle)
	}
}

// noteProblems takes a broken rule for the module's fault, and any other reason not to render for an obstacle.
func (v *verifier) noteProblems(problems km.Problems, o *outcome) {
	for _, problem := range problems {
		if problem.Mapping = ""; !strings.HasPrefix(problem.File, "modules/") {
			problem.Pos = km.Pos{} // the user cannot see that file
		}
		if step := problem.Step; (problem.Code == km.Invalid || problem.Code == km.CodeTemplate) && !strings.HasSuffix(problem.Message, sqlscan.NeverClosed) {
			problem.Step = ""
			v.noteObstacle(Obstacle{step, problem.Error()}, o)
		} else {
			o.problems = append(o.problems, problem)
		}
	}
}

// noteSteps tells a step that this engine cannot run from one that fails. The engine
// is to blame only if it stands in for another, and the step has never worked and has that one's SQL.
func (v *verifier) noteSteps(o *outcome) {
	for _, step := range o.result.Steps {
		if step.Error == "" {
			v.worked[step.Name] = true
		} else if v.standsIn && !v.worked[step.Name] && isForeign(step.SQL, step.Error) {
			v.noteObstacle(Obstacle{step.Name, step.Error + "; that is another database's SQL, so try --connection"}, o)
		}
	}
}

// inspect reads what a run left behind, and drops the work tables that it should have.
func (v *verifier) inspect(ctx context.Context, t *tables, o *outcome) (err error) {
	if o.after, err = v.target.read(ctx, v.target.sql(t.target), t.watched); err != nil {
		return fmt.Errorf("the scratch target cannot be read after the run: %w", err)
	}
	o.rejected, err = v.target.read(ctx, o.plan.Work.Errors.SQL(v.target.Dialect), t.key())
	if err != nil && driver.KindOf(err) != driver.NotFound {
		return fmt.Errorf("the error table cannot be read after the run: %w", err)
	}
	if o.mishap == killed {
		return nil
	}
	leftovers, err := v.target.leftovers(ctx, o.plan.Work)
	for _, table := range leftovers {
		o.leftovers = append(o.leftovers, table.Table)
	}
	return errors.Join(err, v.target.drop(ctx, leftovers))
}
