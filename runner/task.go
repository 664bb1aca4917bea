package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"km/km/plan"
	"km/km/schema"
	"km/runner/driver"
	"km/runner/internal/guard"
	"km/runner/internal/session"
	"km/runner/internal/state"
	"km/runner/internal/transfer"
)

// task is one attempt at one plan.
type task struct {
	run      *run
	sessions *session.Set
	plan     *plan.Plan
	guard    guard.Guard
	result   *Result
	watched  bool    // another member of its group might read its target in the midst of the transaction
	parents  []*task // those in its group that it waits for

	attempt  int64
	target   schema.Name // with its schema, however the project spells it
	spent    time.Duration
	expected int64 // the rows that it read last time

	values   map[string]driver.Value // what statements bind
	set      map[string]driver.Value // from steps with sets, by upper-case name
	drawn    map[*plan.Step]*draws
	stepRows map[string]int64
	prepared map[string]int64 // stepRows of the direct path, as far as it has committed

	known       plan.Circumstances
	marks       marking
	differences *transfer.Differences // between comparing and staging
	idle        bool                  // the comparison found nothing to do
	staged      bool                  // its work tables are there
	made        []schema.Name         // the tables that it has tried to create

	flags     map[string]int64 // the flow table's rows, once counted
	refused   []refusedPart    // of the flow table, by the database
	held      bool             // the flow table's rows are in the table of a replay
	heldAhead bool             // that table was made outside the transaction
	release   plan.Statement   // brings them back
	released  int64            // parts, since the flow table was last cleared

	store      *state.Store // nil until the work tables are claimed
	claimed    state.Claim
	earlier    *Record // its success in an earlier attempt at this run
	succeeded  bool    // its success is committed, with its rows
	wholeStory bool    // and nothing was left to do behind that commit

	durable     plan.Totals    // as of the last commit
	moved       bool           // a step that commits has moved rows of the target
	movedUnseen bool           // and that was a procedure, so they may be anywhere
	shelters    []plan.Shelter // where those may be
	lateErr     error          // what fails the task although its transaction commits
}

func newTask(r *run, sessions *session.Set, p *plan.Plan) *task {
	t := &task{
		run: r, sessions: sessions, plan: p, result: &Result{Name: p.Name, Effect: Unchanged, Steps: []StepResult{}},
		values: map[string]driver.Value{}, set: map[string]driver.Value{}, drawn: map[*plan.Step]*draws{}, stepRows: map[string]int64{},
	}
	t.result.Target = p.Label()
	if p.WhyWhole != "" {
		t.readWhole(p.WhyWhole)
	}
	limits := p.Guard.Limits
	limits.MaxDeletes, limits.MaxRejects = cmp.Or(r.options.MaxDeletes, limits.MaxDeletes), cmp.Or(r.options.MaxRejects, limits.MaxRejects)
	limits.MaxUpdates = cmp.Or(r.options.MaxUpdates, limits.MaxUpdates)
	limits.AllowCascade = limits.AllowCascade || r.options.AllowCascade
	t.guard = guard.Guard{Plan: p, Limits: limits, Count: t.count, Counts: t.counts, HadRows: t.hadRows}
	return t
}

// open takes the lock, reads the dictionaries and notes the time.
func (t *task) open(ctx context.Context, lockPrefix string) error {
	t.attempt = t.run.runner.newAttemptID()
	if err := t.lock(ctx, lockPrefix); err != nil {
		return err
	}
	for name, tables := range tablesOf(t.plan) {
		if err := t.describe(ctx, name, tables); err != nil {
			return err
		}
	}
	if t.plan.Target != nil {
		t.guard.Live = t.find(t.plan.Target.Name)
	}
	return t.setValues(ctx)
}

// lock takes the lock of the target, or of the plan itself if it has none.
func (t *task) lock(ctx context.Context, prefix string) error {
	p := t.plan
	if err := t.sessions.Connect(ctx, p.OwnConnection(), createsTarget(p, p.Connection)); err != nil {
		return err
	}
	t.target = schema.Name{Schema: p.Project, Table: p.Name}
	if p.Target != nil {
		t.target = schema.Name{Schema: cmp.Or(p.Target.Schema, t.sessions.Main.Info().Schema), Table: p.Target.Table.Table}
	}
	err := t.sessions.Lock(ctx, session.Lock{Connection: p.OwnConnection(), Name: prefix + t.target.String()})
	if driver.KindOf(err) == driver.Busy {
		return guard.Refusef("%s is busy: another run holds its lock", cmp.Or(t.result.Target, p.Name))
	}
	return err
}

func (t *task) catalog() *session.Catalog { return &t.run.runner.catalog }

// describe makes sure that the catalog knows of some tables.
func (t *task) describe(ctx context.Context, connection string, tables []schema.Name) error {
	return t.catalog().Load(ctx, t.plan.Connections[connection], tables, func() (driver.Source, error) { return t.reader(ctx, connection) })
}

func (t *task) reader(ctx context.Context, connection string) (driver.Source, error) {
	if connection == t.plan.Connection {
		return t.sessions.Main, nil
	}
	return t.sessions.Reader(ctx, t.plan.Connections[connection])
}

// find returns a table beside the target as the dictionary has it, or nil.
func (t *task) find(name schema.Name) *schema.Table {
	return t.catalog().Table(t.plan.OwnConnection(), name)
}

func (t *task) findSource(source plan.Table) *schema.Table {
	return t.catalog().Table(t.plan.Connections[source.Connection], source.Name)
}

func (t *task) referrers() []schema.ForeignKey {
	return cmp.Or(t.guard.Live, &schema.Table{}).ReferencedBy
}

// checkTables stops a task whose plan does not fit the tables as they are now.
func (t *task) checkTables(context.Context) error {
	warnings, err := t.guard.CheckDrift(t.findSource)
	for _, warning := range warnings {
		t.warnf("%s", warning)
	}
	if t.sourceKeepsKeyUnique() {
		t.known |= plan.SourceKey
	}
	return cmp.Or(err, t.guard.CheckPartitions(), t.checkOwnSource())
}

func (t *task) sourceKeepsKeyUnique() bool {
	if t.plan.SourceKey == nil || len(t.plan.Sources) == 0 {
		return false
	}
	source := t.plan.Sources[0]
	live := t.findSource(source)
	return live != nil && live.IsUniqueAsRead(t.plan.SourceKey, source.Only)
}

func (t *task) observe(event Event) {
	event.Mapping = t.plan.Name
	t.run.options.Observe(event)
}

func (t *task) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(t.result.Warnings, warning) {
		t.result.Warnings = append(t.result.Warnings, warning)
	}
}

func (t *task) fail(err error) {
	t.result.Status, t.result.Err, t.result.Error = Failed, err, err.Error()
	if refusal, refused := errors.AsType[*Refusal](err); refused && t.result.Effect == Unchanged {
		t.result.Status, t.result.Error = Refused, refusal.Message
	}
}
