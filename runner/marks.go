package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"km/km/plan"
	"km/runner/driver"
	"km/runner/internal/state"
)

// After a success with marks, each source row that is older than its mark has an equal row in the target, unless it is
// noted as open. A target with no newer rows than its own mark, and as many as were noted, is still that target. Its
// rows that no source row accounts for have then vanished, and only if there are any do the keys have to be compared.

const (
	// maxTransactions is well within the 2^31 that an id can tell apart.
	maxTransactions = 1_000_000_000
	// Beyond both of these, comparing in full is quicker than looking each row up.
	manyRows, manyPercent = 10_000, 25
	// maxDoubts bounds the places that one statement names.
	maxDoubts = 200_000
)

func isMany(some, all int64) bool { return some > manyRows && some*100 > all*manyPercent }

// tableState is the answer to plan.MarkedTable's State.
type tableState struct {
	state.Mark
	next     int64
	obstacle string
}

// readMarks decides whether the run is narrowed, and returns the source's changed rows if it is.
func (t *task) readMarks(ctx context.Context) (int64, error) {
	readAfresh := t.sessions.InOneSnapshot()
	why, err := t.surveyTables(ctx)
	if err != nil {
		return 0, err
	}
	m, p := &t.marks, t.plan.Marks
	if why != "" {
		readAfresh(ctx) // a snapshot from before a TRUNCATE would see no rows
		t.readWhole(why)
		return 0, t.countTargetAhead(ctx)
	}
	m.draft.Compared, m.draft.Own = m.last.Compared, m.last.Own
	if m.last.Open > 0 || m.target.changed > 0 || m.target.rows != m.last.Rows {
		t.known |= plan.InDoubt
	}
	t.guard.NoteAllRead(m.source.rows)
	t.guard.NoteInScope(m.target.rows)
	t.idle = p.Decides && m.source.changed == 0 && !t.isInDoubt() && !t.mayHaveVanished(0)
	t.narrow(ByMarks, "%d of the source's rows and %d of the target's were written since the last run", m.source.changed, m.target.changed)
	return m.source.changed, nil
}

// surveyTables drafts the next marks, and says why the last ones are of no use, or returns "".
func (t *task) surveyTables(ctx context.Context) (why string, err error) {
	m, p := &t.marks, t.plan.Marks
	last, err := t.lastSuccess(ctx, t.store)
	if err != nil {
		return "", err
	}
	rows, err := t.askBothSides(ctx, p.Source.State, p.Target.State)
	if err != nil {
		return "", err
	}
	source, target := stateOf(rows[0]), stateOf(rows[1])
	switch {
	case source.obstacle != "":
		return "the source " + source.obstacle, nil
	case target.obstacle != "":
		return "the target " + target.obstacle, nil
	case t.known&plan.SourceKey == 0:
		return "no constraint of the source keeps the key unique", nil
	}
	m.draft = &state.Marks{Basis: t.marksBasis(), Compared: t.asAttempt().Started, Source: source.Mark, Target: target.Mark}
	t.set[plan.NextMark], t.set[plan.TargetMark], t.set[plan.OwnWrites] = xid(target.Transaction), xid(target.Transaction), xid(0)
	if why := t.outdated(last.Marks, source, target); why != "" {
		return why, nil
	}
	m.last = last.Marks
	t.set[plan.SourceMark], t.set[plan.TargetMark] = xid(m.last.Source.Transaction), xid(m.last.Target.Transaction)
	t.set[plan.OwnWrites], t.set[plan.OpenPlaces] = xid(m.last.Own), driver.Text(cmp.Or(m.last.OpenPlaces, "{}"))
	if rows, err = t.askBothSides(ctx, p.Source.Count, p.Target.Count); err != nil {
		return "", err
	}
	m.source, m.target = tally{integer(rows[0][0]), integer(rows[0][1])}, tally{integer(rows[1][0]), integer(rows[1][1])}
	doubts := m.last.Open + m.target.changed + max(m.last.Rows-m.target.rows+m.target.changed, 0)
	switch {
	case m.target.rows == 0:
		return "the target is empty", nil
	case isMany(m.source.changed+doubts, m.source.rows) || doubts > maxDoubts:
		return "so many rows have changed that this is quicker", nil
	}
	return "", nil
}

// outdated says why some marks no longer tell which rows have changed, or returns "".
func (t *task) outdated(last *state.Marks, source, target tableState) string {
	switch {
	case t.run.options.Full:
		return whyAsked
	case last == nil:
		return "the last run left no marks"
	case last.Basis != t.marks.draft.Basis:
		return "the plan or a variable has changed"
	case t.marks.draft.Compared.Sub(last.Compared).Abs() > plan.MarksLife:
		return "the last full comparison is over seven days old"
	}
	return cmp.Or(source.changeSince(last.Source, "source"), target.changeSince(last.Target, "target"))
}

func (s tableState) changeSince(last state.Mark, side string) string {
	switch {
	case s.Server != last.Server || s.Transaction < last.Transaction:
		return "the " + side + "'s server has restarted, or is another"
	case s.Definition != last.Definition:
		return "the " + side + ", a partition or a type was replaced or altered"
	case s.next-last.Transaction > maxTransactions:
		return "the " + side + "'s server has had too many transactions since"
	}
	return ""
}

func stateOf(row []driver.Value) tableState {
	return tableState{state.Mark{Transaction: integer(row[0]), Server: row[2].Text, Definition: row[3].Text}, integer(row[1]), row[4].Text}
}

// integer takes NULL for 0.
func integer(value driver.Value) int64 {
	n, _ := strconv.ParseInt(value.Text, 10, 64)
	return n
}

// xid is a transaction as a row shows it.
func xid(transaction int64) driver.Value { return driver.Integer(transaction % (1 << 32)) }

func (t *task) askBothSides(ctx context.Context, source, target plan.Statement) (rows [2][]driver.Value, err error) {
	both, asking := errgroup.WithContext(ctx)
	both.Go(func() (err error) { rows[0], err = t.fetchFromSource(asking, source); return err })
	both.Go(func() (err error) { rows[1], err = t.oneRow(asking, t.sessions.Main, target); return err })
	err = both.Wait()
	return rows, err
}

func (t *task) marksBasis() string {
	hash := sha256.New()
	for i := range t.plan.Steps {
		_, _ = io.WriteString(hash, sqlOf(&t.plan.Steps[i]))
	}
	for _, name := range slices.Sorted(maps.Keys(t.values)) {
		if !plan.IsRunValue(name) {
			_, _ = fmt.Fprintf(hash, "%q %q\n", name, t.values[name].Text)
		}
	}
	_, _ = fmt.Fprintf(hash, "%q %q %q", t.origin(), t.plan.Connections[t.plan.Marks.Source.State.Connection].OnConnect, t.plan.OwnConnection().OnConnect)
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

// countTargetAhead counts the target before it is compared in full, where the comparison will not. A later count would hide a delete.
func (t *task) countTargetAhead(ctx context.Context) (err error) {
	if t.marks.draft != nil && !t.plan.Has(func(s *plan.Step) bool { compare, is := s.Action.(plan.Compare); return is && compare.CountsScope }) {
		t.marks.target.rows, err = t.count(ctx, t.plan.Guard.CountInScope)
		t.guard.NoteInScope(t.marks.target.rows)
	}
	return err
}

// mayHaveVanished reports whether keys are to be deleted, given how many of the source's changed rows the target has a row for.
func (t *task) mayHaveVanished(known int64) bool {
	m := &t.marks
	return t.plan.Marks.Deletes && m.target.rows != m.source.rows-m.source.changed+known
}

// needsKeys reports whether the keys have to be compared, once the changed rows are staged.
func (t *task) needsKeys(ctx context.Context) (_ bool, err error) {
	m := &t.marks
	switch {
	case t.plan.Marks == nil || t.isInDoubt():
		return true, nil
	case !t.mayHaveVanished(0):
		return false, nil
	case m.target.rows > m.source.rows:
		return true, nil
	}
	if m.known, err = t.counts(ctx, t.plan.Marks.Known); err != nil {
		return false, err
	}
	return t.mayHaveVanished(m.known[1]), nil
}

// expectRows works out, before the apply phase, how many rows the target has afterwards if all that is staged gets there.
func (t *task) expectRows(ctx context.Context) (err error) {
	m := &t.marks
	if m.draft == nil {
		return nil
	}
	if m.draft.Rows = m.target.rows; t.idle {
		return nil
	}
	if isMany(t.stagedRows(), t.guard.Read) { // vouching for them would take longer than the next full comparison
		m.draft = nil
		return nil
	}
	if m.known == nil {
		if m.known, err = t.counts(ctx, t.plan.Marks.Known); err != nil {
			return err
		}
	}
	m.draft.Rows += m.known[0] - m.known[1] - m.known[2]
	return nil
}

func (t *task) stagedRows() (rows int64) {
	for _, step := range t.result.Steps {
		if step.step != nil && t.plan.Work.Loads[0].Among(step.step.Effect.Writes) {
			rows += step.Rows
		}
	}
	return rows
}

// settleMarks completes the next marks, when all else in the transaction is done.
func (t *task) settleMarks(ctx context.Context) error {
	m, p := &t.marks, t.plan.Marks
	if m.next = nil; m.draft == nil {
		return nil
	}
	next := *m.draft
	inStep := int64(-1) // how many of the target's rows this transaction has brought in step
	switch {
	case t.idle:
		m.next = &next
		return nil
	case !t.staged:
		if next.Rows = t.guard.Read; p.FillsAlike {
			inStep = t.guard.Read
		}
	default:
		open, err := t.oneRow(ctx, t.sessions.Main, p.Open)
		if err != nil || integer(open[1]) > plan.MaxOpenRows {
			return err
		}
		next.Open, next.OpenPlaces = integer(open[0]), open[2].Text
		if inStep, err = t.count(ctx, p.Staged); err != nil {
			return err
		}
	}
	// Any other write of this transaction, as by a trigger, makes the next run look at them all.
	written, err := t.oneRow(ctx, t.sessions.Main, p.Written)
	if err == nil && inStep > 0 && integer(written[1]) == inStep {
		next.Own = integer(written[0])
	}
	m.next = &next
	return err
}
