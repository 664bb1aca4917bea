package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
)

// job is one attempt at one mapping.
type job struct {
	*unit
	plan   *plan.Plan
	guard  plan.Guard
	result *Result
	state  *state

	attempt string
	started time.Time
	spent   time.Duration
	live    *schema.Table // the target as the dictionary has it; nil while it is missing

	values   map[string]driver.Value // what statements bind
	set      map[string]driver.Value // from steps with sets, by upper-case name
	drawn    map[*plan.Step]*draws
	stepRows map[string]int64

	comparison *comparison // between looking ahead and staging
	idle       bool        // looking ahead found nothing to do
	staged     bool        // its work tables are there

	countedRead    bool
	inScope        *int64 // the rows in scope before the apply phase, once counted
	mayHaveWritten bool
	recorded       bool
	earlier        *Record // its success in an earlier attempt at this run
	expected       int64
	finishErr      error
}

func newJob(u *unit, p *plan.Plan) *job {
	j := &job{unit: u, plan: p, guard: p.Guard, values: map[string]driver.Value{}}
	j.guard.MaxDeletes, j.guard.MaxRejects = cmp.Or(u.MaxDeletes, p.Guard.MaxDeletes), cmp.Or(u.MaxRejects, p.Guard.MaxRejects)
	j.guard.AllowCascade = p.Guard.AllowCascade || u.AllowCascade
	j.result = &Result{Name: p.Name, Target: p.Target.Label, Effect: Unchanged, Steps: []StepResult{}}
	j.startOver()
	return j
}

// startOver forgets what the direct path did, which has been rolled back.
func (j *job) startOver() {
	r := j.result
	r.Read, r.Inserted, r.Steps = 0, 0, r.Steps[:0]
	j.set, j.drawn, j.stepRows = map[string]driver.Value{}, map[*plan.Step]*draws{}, map[string]int64{}
	j.countedRead, j.recorded = false, false
}

func (j *job) dialect() dialect.Dialect { return j.plan.Home().Dialect }

// targetName is the same however a project spells the target's schema.
func (j *job) targetName() schema.Name {
	name := j.plan.Target.Name
	name.Schema = cmp.Or(name.Schema, j.home.Info().Schema)
	return name
}

func (j *job) lockName() string {
	if j.purpose == previewing {
		return "plan of " + j.targetName().String()
	}
	return j.targetName().String()
}

// open takes the target's lock, reads the dictionary and notes the time.
func (j *job) open(ctx context.Context) error {
	attempt := j.newAttemptID()
	j.started, j.attempt = time.UnixMicro(attempt), strconv.FormatInt(attempt, 10)
	if err := j.lock(ctx, j); err != nil {
		return err
	}
	for name, tables := range tablesOf(j.plan) {
		c := j.plan.Connections[name]
		if len(j.catalog.unknown(dictionaryOf(c), tables)) == 0 {
			continue
		}
		conn, err := j.connection(ctx, name)
		if err == nil {
			err = j.catalog.load(ctx, conn, dictionaryOf(c), tables)
		}
		if err != nil {
			return err
		}
	}
	j.live = j.table(j.plan.Target.Connection, j.plan.Target.Name)
	now, err := j.home.Now(ctx)
	j.values[plan.RunTime] = now
	j.values[plan.RunID] = text(j.RunID)
	j.values[plan.AttemptID] = text(j.attempt)
	for _, variable := range j.plan.Variables {
		j.values[variable.Name] = valueOf(variable)
	}
	return err
}

// connection returns the one on which to run a statement that moves no rows through km.
func (j *job) connection(ctx context.Context, name string) (driver.Conn, error) {
	if name == j.plan.Target.Connection {
		return j.home, nil
	}
	return j.borrow(ctx, j.plan.Connections[name], sideRole, false)
}

// table returns what the dictionary has under exactly that name, or nil.
func (j *job) table(connection string, name schema.Name) *schema.Table {
	c := j.plan.Connections[connection]
	for _, table := range j.catalog.matches(dictionaryOf(c), name) {
		if c.Dialect.SameName(table.Table, name.Table) {
			return table
		}
	}
	return nil
}

func (j *job) steps(phase plan.Phase, path plan.Path) iter.Seq[*plan.Step] {
	return func(yield func(*plan.Step) bool) {
		for i := range j.plan.Steps {
			if step := &j.plan.Steps[i]; step.Phase == phase && step.On(path) && !yield(step) {
				return
			}
		}
	}
}

func (j *job) phase(ctx context.Context, phase plan.Phase, path plan.Path) error {
	for step := range j.steps(phase, path) {
		if err := j.step(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// mayLoadDirectly reports whether the target is empty, and itself enforces every rule that the plan would check.
func (j *job) mayLoadDirectly(ctx context.Context) (bool, error) {
	hasPath := hasStep(j.plan, func(s *plan.Step) bool { return s.Path == plan.Direct })
	if key := j.guard.SourceKey; hasPath && key != nil {
		source := j.plan.Sources[0]
		hasPath = j.table(source.Connection, source.Name).IsUnique(key)
	}
	if !hasPath || j.live == nil {
		return hasPath, nil
	}
	if !enforces(j.live, j.plan.Target.Table) {
		return false, nil
	}
	found, err := j.fetch(ctx, j.guard.AnyRow, 1)
	return err == nil && len(found.Rows) == 0, err
}

// wrote reports whether the apply phase may have changed the target.
func (j *job) wrote() bool {
	return j.mayHaveWritten || j.result.Inserted+j.result.Updated+j.result.Deleted > 0
}

func (j *job) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(j.result.Warnings, warning) {
		j.result.Warnings = append(j.result.Warnings, warning)
	}
}

func (j *job) fail(err error) {
	j.result.Status, j.result.Err, j.result.Error = Failed, err, err.Error()
	if refusal, refused := errors.AsType[*Refusal](err); refused && j.result.Effect == Unchanged {
		j.result.Status, j.result.Error = Refused, refusal.Message
	}
}
