package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"km/km/plan"
	"km/runner/driver"
	"km/runner/internal/session"
	"km/runner/internal/state"
)

// Record is one attempt at a mapping, as the history has it.
type Record struct {
	Result
	Run       string          `json:"run"`
	Started   time.Time       `json:"started"`
	Variables []plan.Variable `json:"variables,omitempty"`
	// Committed is set where the apply phase committed; the record itself is part of that transaction.
	Committed bool `json:"committed"`
	// Complete is set once the finish and cleanup phases have run too.
	Complete bool `json:"complete"`
	// Origin tells its sources from others. Loaded lists the columns that it matched by name. Older records have neither.
	Origin    string         `json:"origin,omitempty"`
	Loaded    []string       `json:"loaded,omitempty"`
	Unmatched plan.Unmatched `json:"unmatched,omitzero"`
	// Marks and Watermark are what the next run goes by. Only a success has them.
	Marks     *state.Marks     `json:"marks,omitempty"`
	Watermark *state.Watermark `json:"watermark,omitempty"`
}

// History returns a project's attempts in a connection's work schema, oldest
// first. With a run's id it returns only that run's, with their steps.
func (r *Runner) History(ctx context.Context, c plan.Connection, project, runID string) (records []Record, err error) {
	err = r.With(ctx, c, false, func(conn driver.Conn) error {
		store := state.In(c)
		if version, err := store.Version(ctx, conn); err != nil || version == 0 {
			return err
		}
		if runID != "" {
			records, err = recordsOf(store.Details(ctx, conn, state.Attempt{Project: project, Run: runID}))
			return err
		}
		attempts, err := store.Attempts(ctx, conn, project)
		for _, a := range attempts {
			result := Result{Name: a.Mapping, Target: a.Target, Status: Status(a.Status), Totals: a.Totals, Seconds: float64(a.Milliseconds) / 1000}
			records = append(records, Record{Result: result, Run: a.Run, Started: a.Started})
		}
		return err
	})
	return records, err
}

func recordsOf(details []string, err error) ([]Record, error) {
	records := make([]Record, len(details))
	for i, detail := range details {
		if err := json.Unmarshal([]byte(detail), &records[i]); err != nil {
			return nil, fmt.Errorf("a row of KM_RUNS cannot be read: %w", err)
		}
	}
	return records, err
}

func (t *task) asAttempt() state.Attempt {
	return state.Attempt{
		Project: t.plan.Project, Mapping: t.plan.Name, ID: t.attempt, Run: t.run.options.RunID, Target: t.target.String(),
		Started: time.UnixMicro(t.attempt).UTC(),
	}
}

// readHistory looks for the task's success in an earlier attempt at this run, or else prunes its history.
func (t *task) readHistory(ctx context.Context) error {
	conn, attempt := t.sessions.Main, t.asAttempt()
	past, err := t.store.Past(ctx, conn, attempt)
	if err != nil || past.Attempts == 0 {
		return err
	}
	if t.expected = past.LastRead; t.run.resuming {
		records, err := recordsOf(t.store.Details(ctx, conn, attempt))
		if err != nil {
			return err
		}
		origin := t.origin()
		if i := slices.IndexFunc(records, func(r Record) bool { return r.Committed && cmp.Or(r.Origin, origin) == origin }); i >= 0 {
			t.earlier = &records[i]
			return nil
		}
	}
	// Only the last success has the watermark, and tells whether a column with no source used to have one.
	return t.store.Prune(ctx, conn, attempt, past, t.plan.Unmatched.Target != nil || t.plan.Watermark != nil)
}

// lastSuccess returns the zero Record if there is none. store is nil where km has no tables yet.
func (t *task) lastSuccess(ctx context.Context, store *state.Store) (Record, error) {
	if store == nil {
		return Record{}, nil
	}
	records, err := recordsOf(store.LastSuccess(ctx, t.sessions.Main, t.asAttempt()))
	if err != nil || len(records) == 0 {
		return Record{}, err
	}
	return records[0], nil
}

// storeIfThere is for a preview, which makes none of km's own tables. It returns nil where they are missing.
func (t *task) storeIfThere(ctx context.Context) (*state.Store, error) {
	store := state.In(t.plan.OwnConnection())
	if version, err := store.Version(ctx, t.sessions.Main); err != nil || version == 0 {
		return nil, err
	}
	return &store, nil
}

// resume takes over from the earlier attempt, and reports false if there is none. A group that has gained a member since runs whole again.
func (g *group) resume() bool {
	if slices.ContainsFunc(g.tasks, func(t *task) bool { return t.earlier == nil }) {
		return false
	}
	for _, t := range g.tasks {
		earlier := t.earlier
		if t.result.Resumed = earlier.Complete; earlier.Complete {
			continue
		}
		*t.result, t.guard.Totals = earlier.Result, earlier.Totals
		t.result.Error, t.attempt, t.succeeded = "", earlier.Started.UnixMicro(), true
		t.marks.next, t.marks.nextWatermark = earlier.Marks, earlier.Watermark
		for _, step := range earlier.Steps {
			t.stepRows[step.Name] = step.Rows
		}
		for _, variable := range earlier.Variables {
			t.values[variable.Name] = valueOf(variable)
		}
	}
	return true
}

// recordSuccess writes the history inside the apply transaction, so that it cannot disagree with the target.
// A task that went past a limit has no success, so that it is run again and its spared tables stay.
func (t *task) recordSuccess(ctx context.Context) error {
	if !t.withinLimits() {
		return nil
	}
	if err := t.noteOpenRejects(ctx); err != nil {
		return err
	}
	if err := cmp.Or(t.settleMarks(ctx), t.settleWatermark(ctx)); err != nil {
		return err
	}
	record := t.newRecord()
	record.Status, record.Committed, record.Totals = OK, true, t.guard.Totals
	if record.Rejected > 0 {
		record.Status = Rejects
	}
	if t.guard.Wrote() {
		record.Effect = Changed
	}
	if t.wholeStory = !t.hasMoreToDo(); t.wholeStory {
		record.Complete = true
		record.addSQL()
	}
	if err := t.setSpared(ctx, t.withoutOwn()); err != nil {
		return err
	}
	return t.write(ctx, record, t.store.Insert)
}

// hasMoreToDo reports whether a step is due behind the commit.
func (t *task) hasMoreToDo() bool {
	return t.plan.Has(func(s *plan.Step) bool { return (s.Phase == plan.Finish || s.Phase == plan.Cleanup) && t.isDue(s) })
}

func (t *task) withinLimits() bool { return t.lateErr == nil }

// noteSuccess follows the commit of recordSuccess.
func (t *task) noteSuccess() {
	if !t.withinLimits() {
		return
	}
	t.succeeded, t.claimed.Spared, t.result.Reading = true, t.withoutOwn(), t.readingWithMark()
	if t.guard.Wrote() {
		t.result.Effect = Changed
	}
}

// record writes the whole story once the task has ended, however it did.
func (t *task) record(ctx context.Context) {
	if t.store == nil || !t.sessions.Works() || t.result.Resumed || t.result.Effect == Unknown || t.succeeded && t.wholeStory {
		return
	}
	record := t.newRecord()
	record.Committed, record.Complete = t.succeeded, t.succeeded && t.lateErr == nil
	record.addSQL()
	save := t.store.Insert
	if t.succeeded {
		save = t.store.Update
	}
	write := func() error { return t.write(ctx, record, save) }
	var err error
	if t.succeeded && !t.plan.Has(func(s *plan.Step) bool { return s.Phase == plan.Finish }) {
		err = write()
	} else {
		err = session.InTransaction(ctx, t.sessions.Main, write) // which also makes the steps that committed by themselves durable
	}
	if err != nil {
		t.warnf("the history could not be written: %s", err)
	}
}

func (r *Record) addSQL() {
	for i, step := range r.Steps {
		if step.step != nil && step.SQL == "" {
			r.Steps[i].SQL = sqlOf(step.step)
		}
	}
}

func sqlOf(step *plan.Step) string {
	var all []string
	for _, statement := range step.Action.Statements() {
		all = append(all, statement.SQL)
	}
	return strings.Join(all, ";\n")
}

func (t *task) newRecord() Record {
	t.run.refreshing.Lock()
	defer t.run.refreshing.Unlock()
	record := Record{Result: *t.result, Run: t.run.options.RunID, Started: t.asAttempt().Started,
		Variables: slices.Clone(t.run.options.Variables), Origin: t.origin(), Loaded: t.plan.ByName, Unmatched: t.plan.Unmatched}
	record.Steps, record.Seconds = slices.Clone(record.Steps), cmp.Or(record.Seconds, t.spent.Seconds())
	return record
}

func (t *task) write(ctx context.Context, record Record, save func(context.Context, driver.Conn, state.Attempt) error) (err error) {
	if record.Committed {
		record.Marks, record.Watermark, record.Reading = t.marks.next, t.marks.nextWatermark, t.readingWithMark()
	}
	attempt := t.asAttempt()
	attempt.Status, attempt.Totals, attempt.Milliseconds = string(record.Status), record.Totals, int64(record.Seconds*1000)
	if attempt.Detail, err = json.Marshal(record); err != nil {
		return err
	}
	return save(ctx, t.sessions.Main, attempt)
}
