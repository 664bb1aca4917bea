package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"km/km/dialect"
	"km/km/plan"
	"km/runner/driver"
	"km/runner/internal/guard"
	"km/runner/internal/state"
)

// furthestZone is how far a local time can be ahead of UTC.
const furthestZone = 14 * time.Hour

// readWatermark decides whether the run is narrowed. It takes the next mark before any row is read, so that none can slip behind it.
func (t *task) readWatermark(ctx context.Context) error {
	w, m := t.plan.Watermark, &t.marks
	last, why, err := t.lastWatermark(ctx)
	if err != nil {
		return err
	}
	if last != nil {
		t.set[plan.WindowStart] = last.Bind(last.Value)
		if m.highest, err = t.highest(ctx, w.HighestSince); err != nil {
			return err
		}
	}
	switch {
	case m.highest != nil:
	case last != nil && w.Once:
		m.highest = state.NewWatermark(last.Basis, last.Bind(last.Value))
		if lower, err := t.highest(ctx, w.Highest); err != nil {
			return err
		} else if lower != nil {
			t.warnf("the source's highest %s is now %s, and rows up to the mark of %s are not loaded; "+
				"if it has begun anew, empty the target or give the mapping a key", w.Column, lower.Value, last.Value)
		}
	default:
		last, why = nil, cmp.Or(why, "the source has no row at the last mark or beyond it")
		if m.highest, err = t.highest(ctx, w.Highest); err != nil {
			return err
		}
	}
	if err := t.boundWindow(ctx, last); err != nil {
		return err
	}
	if m.lastWatermark = last; last == nil {
		t.readWhole(why)
		return nil
	}
	start := w.Overlap.Before(last.Bind("").Kind, last.Value)
	t.set[plan.WindowStart], t.guard.InWindow = last.Bind(start), true
	t.set[plan.RetryFirst], t.set[plan.RetryLast] = last.Bind(last.RetryFirst), last.Bind(last.RetryLast)
	if w.Once {
		t.narrow(ByWatermark, "%s beyond %s", w.Column, start)
	} else {
		t.narrow(ByWatermark, "%s from %s on", w.Column, start)
	}
	return nil
}

// lastWatermark returns the mark to go by, or else why there is none.
func (t *task) lastWatermark(ctx context.Context) (last *state.Watermark, why string, err error) {
	w, store := t.plan.Watermark, t.store
	if store == nil {
		if store, err = t.storeIfThere(ctx); err != nil {
			return nil, "", err
		}
	}
	record, err := t.lastSuccess(ctx, store)
	if err == nil && w.Once && record.Watermark != nil && record.Watermark.Basis != t.watermarkBasis() {
		record, err = t.lastOnBasis(ctx, store, record)
	}
	if err != nil {
		return nil, "", err
	}
	found, err := t.fetch(ctx, nil, w.AnyRow, 1)
	if err != nil {
		return nil, "", err
	}
	switch last = record.Watermark; {
	case len(found.Rows) == 0:
		return nil, "the target is empty", nil
	case last == nil:
		why = "the last run left no mark"
	case last.Basis != t.watermarkBasis():
		why = "the mapping, a variable or the source's address has changed"
	case w.Once && t.run.options.Full:
		t.warnf("--full would load rows twice, so the watermark still holds; to start over, empty the target")
		fallthrough
	case !t.run.options.Full:
		return last, "", nil
	}
	if t.run.options.Full {
		return nil, whyAsked, nil
	}
	if w.Once {
		return nil, "", guard.Refusef("%s has rows and %s, so with no key km cannot tell which are loaded; "+
			"give the mapping a key, empty the target, or run it once with --full to add all of the source's rows", t.result.Target, why)
	}
	return nil, why, nil
}

// lastOnBasis looks further back, since what a run for another source or variable has appended takes nothing from an older mark.
func (t *task) lastOnBasis(ctx context.Context, store *state.Store, otherwise Record) (Record, error) {
	records, err := recordsOf(store.LastWithBasis(ctx, t.sessions.Main, t.asAttempt(), t.watermarkBasis()))
	if err != nil || len(records) == 0 {
		return otherwise, err
	}
	return records[0], nil
}

func (t *task) watermarkBasis() string {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, t.plan.Watermark.Basis, t.origin())
	for _, name := range t.plan.Watermark.Variables {
		_, _ = fmt.Fprintf(hash, "%q\n", t.values[name].Text)
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

// highest returns nil where the query finds no value.
func (t *task) highest(ctx context.Context, query plan.Statement) (*state.Watermark, error) {
	w := t.plan.Watermark
	row, err := t.fetchFromSource(ctx, query)
	if err != nil || row[0].Null || row[0].Kind.IsNumber() && strings.ContainsAny(row[0].Text, "NI") { // NaN or infinite
		return nil, err
	}
	value := row[0]
	if w.Kind.IsTime() && value.Kind == dialect.Text { // it had to be read as text
		value.Kind = max(w.Kind, dialect.Timestamp)
		value.Text = plan.Overlap{}.Before(value.Kind, value.Text)
	}
	if value.Kind == dialect.Integer && w.Kind.IsNumber() { // SQLite stores 5.0 as 5
		value.Kind = w.Kind
	}
	mark := state.NewWatermark(t.watermarkBasis(), value)
	if mark == nil {
		return nil, fmt.Errorf("the watermark %s is no time, number or text", w.Column)
	}
	return mark, w.Overlap.Check(value.Kind)
}

// boundWindow keeps a mistyped time from taking the mark into the future, or ends the window of rows that are read only once.
func (t *task) boundWindow(ctx context.Context, last *state.Watermark) (err error) {
	w, m := t.plan.Watermark, &t.marks
	if t.set[plan.WindowEnd] = (driver.Value{Kind: w.Kind, Null: true}); m.highest == nil {
		return nil
	}
	highest := m.highest.Bind(m.highest.Value)
	switch now, isAhead := t.presentFor(highest, 0); {
	case w.Once:
		t.set[plan.WindowEnd] = highest
		if _, isAhead := t.presentFor(highest, furthestZone); isAhead {
			t.warnf("the watermark %s is at %s, in the future, and rows with an earlier one will not be loaded", w.Column, highest.Text)
		}
		return t.countNulls(ctx, last)
	case isAhead:
		t.set[plan.WindowEnd] = now
		m.highest, err = t.highest(ctx, w.HighestUpTo)
	}
	return err
}

// presentFor returns the present in the kind of a value, and whether that is a time over some margin beyond it. Text may be one too.
func (t *task) presentFor(value driver.Value, margin time.Duration) (now driver.Value, isAhead bool) {
	moment, isTime := dialect.ParseTime([]byte(value.Text))
	clock, _ := dialect.ParseTime([]byte(t.values[plan.RunTime].Text))
	spelled := value.Kind
	switch {
	case value.Kind == dialect.Text && isTime:
		spelled = dialect.Timestamp
	case !value.Kind.IsTime():
		return now, false
	}
	now = driver.Value{Kind: value.Kind, Text: string(dialect.AppendTime(nil, clock.UTC(), spelled))}
	return now, !isTime || moment.After(clock.Add(margin))
}

// countNulls tells of rows with no watermark that have come since the first run, which alone can load them just once.
func (t *task) countNulls(ctx context.Context, last *state.Watermark) error {
	row, err := t.fetchFromSource(ctx, t.plan.Watermark.CountNulls)
	if err != nil {
		return err
	}
	nulls := integer(row[0])
	if t.marks.highest.Nulls = nulls; last != nil && nulls > last.Nulls {
		t.marks.highest.Nulls = last.Nulls
		t.warnf("%s of the source with no %s cannot be loaded, since with no key km cannot tell them from those that are; "+
			"give them a value, or the mapping a key", guard.Rows(nulls-last.Nulls), t.plan.Watermark.Column)
	}
	return nil
}

// settleWatermark decides on the next mark, so that the rows that were rejected are read again.
func (t *task) settleWatermark(ctx context.Context) error {
	w, m := t.plan.Watermark, &t.marks
	if m.nextWatermark = m.highest; m.highest == nil || t.guard.Rejected == 0 {
		return nil
	}
	first, last, found, err := t.rejectedValues(ctx)
	if next := *m.highest; found {
		next.RetryFirst, next.RetryLast = first, last
		m.nextWatermark = &next
	} else if !w.Once {
		m.nextWatermark = m.lastWatermark
	}
	return err
}

// rejectedValues returns values that enclose those of the rejected rows, if the error table tells. Both are empty if all are NULL.
func (t *task) rejectedValues(ctx context.Context) (first, last string, found bool, err error) {
	w, kind := t.plan.Watermark, t.marks.highest.Bind("").Kind
	areNumbers, areTimes := kind.IsNumber() && w.RejectedKind.IsNumber(), kind.IsTime() && w.RejectedKind.IsTime()
	if w.Rejected.SQL == "" || !areNumbers && kind != w.RejectedKind && (!areTimes || w.Once) {
		return "", "", false, nil
	}
	row, err := t.oneRow(ctx, t.sessions.Main, w.Rejected)
	if err != nil || integer(row[2]) > 0 && !w.Once {
		return "", "", false, err
	}
	var slack plan.Overlap // for what the target has rounded, or moved to another zone
	switch {
	case w.Once:
	case areNumbers:
		slack.Amount = "1"
	case areTimes && kind == w.RejectedKind:
		slack.Time = time.Second
	case areTimes:
		slack.Time = 48 * time.Hour
	}
	return slack.Before(kind, row[0].Text), slack.After(kind, row[1].Text), true, nil
}
