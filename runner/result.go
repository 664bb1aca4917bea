package runner

import (
	"fmt"
	"math"
	"time"

	"km/km/plan"
	"km/runner/driver"
	"km/runner/internal/guard"
)

// Report is the outcome of a run.
type Report struct {
	Run      string    `json:"run"`
	Mappings []*Result `json:"mappings"`
}

// Status says how a mapping ended.
type Status string

// The ways in which a mapping ends.
const (
	OK      Status = "ok"
	Rejects Status = "rejects" // done, and some rows were rejected
	Refused Status = "refused" // by a limit or a lock
	Failed  Status = "failed"
	Skipped Status = "skipped" // something that it depends on failed, or it finished earlier in this run
)

// Done reports whether the mapping's rows are committed.
func (s Status) Done() bool { return s == OK || s == Rejects }

// Effect says what a mapping did to its target.
type Effect string

// What can have happened to a target.
const (
	Unchanged     Effect = "unchanged"
	Changed       Effect = "changed"
	PartlyChanged Effect = "partly changed" // only through a step that says commits: true
	Unknown       Effect = "unknown"        // the connection was lost during the commit
)

// Result is the outcome of one mapping.
type Result struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Target string `json:"target"`
	Effect Effect `json:"effect"`
	plan.Totals
	// OpenRejects counts the rows that earlier runs rejected, and that this one did not read.
	OpenRejects int64 `json:"open_rejects,omitempty"`

	// Alters holds the statements by which the target evolved or, in a preview, would.
	Alters []string `json:"alters,omitempty"`
	// Reading is set for a mapping that has marks or a watermark, or says why it has none.
	Reading *Reading `json:"reading,omitempty"`

	Seconds  float64      `json:"seconds"`
	Error    string       `json:"error,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`
	Resumed  bool         `json:"resumed,omitempty"` // it finished in an earlier attempt at this run
	Steps    []StepResult `json:"steps"`
	Sample   *Sample      `json:"sample,omitempty"`

	// Err is what Error says, with a *StepError or a *Refusal in its chain where there is one.
	Err error `json:"-"`
}

// Reading says which rows a run read.
type Reading struct {
	Way Way `json:"way"`
	// Why is the reason for reading all rows, or else tells from where on they were read.
	Why string `json:"why"`
	// Mark is where the next run begins. It is set once the rows are committed.
	Mark string `json:"mark,omitempty"`
}

// Way is how a run finds the rows to read.
type Way string

// The ways.
const (
	InFull      Way = "full"
	ByMarks     Way = "marks"
	ByWatermark Way = "watermark"
)

// StepResult is the outcome of one step that ran.
type StepResult struct {
	Name    string  `json:"name"`
	Rows    int64   `json:"rows"`
	Seconds float64 `json:"seconds"`
	Error   string  `json:"error,omitempty"`
	// SQL is set for a step that failed, and in the history for all.
	SQL string `json:"sql,omitempty"`

	step *plan.Step
}

// Acted reports whether the step wrote or moved rows, or may have changed something with no count to show for it.
// It is false of a look at the data, of km's housekeeping that found no rows, and of a step that was read from the history.
func (s StepResult) Acted() bool {
	if s.step == nil {
		return false
	}
	effect, review := &s.step.Effect, s.step.Review
	_, compares := s.step.Action.(plan.Compare)
	movesRows := len(effect.Writes) > 0 || review.WritesTarget || review.Others != nil || compares
	return movesRows && s.Rows > 0 || effect.Opaque || effect.Commit != nil || review.AltersTarget || review.InBulk
}

// Sample holds some of the rows that a run would touch.
type Sample struct {
	Inserts *Rows `json:"inserts,omitempty"`
	Updates *Rows `json:"updates,omitempty"`
	Deletes *Rows `json:"deletes,omitempty"`
	Rejects *Rows `json:"rejects,omitempty"`
	// Unpredicted names the steps whose effect the counts may miss.
	Unpredicted []string `json:"unpredicted,omitempty"`
	// CannotTell is set where counts of 0 do not mean that there is nothing to do.
	CannotTell bool `json:"cannot_tell,omitempty"`
}

// Rows is a small table of text, with nil for NULL.
type Rows struct {
	Columns []string    `json:"columns"`
	Rows    [][]*string `json:"rows"`
	// Old holds, for updates, the present values of each row.
	Old [][]*string `json:"old,omitempty"`
	// Key names, for updates, the columns that tell the rows apart.
	Key []string `json:"key,omitempty"`
}

// RowsOf converts a query's result. Bytes that are not text are shown escaped.
func RowsOf(result *driver.Result) *Rows {
	rows := &Rows{Columns: result.Columns, Rows: make([][]*string, len(result.Rows))}
	for i, row := range result.Rows {
		rows.Rows[i] = make([]*string, len(row))
		for j, value := range row {
			if !value.Null {
				rows.Rows[i][j] = new(string(driver.AppendPrintable(nil, []byte(value.Text), value.Kind)))
			}
		}
	}
	return rows
}

// StepError is the failure of one step.
type StepError struct {
	Step string
	SQL  string
	Err  error
}

func (e *StepError) Error() string { return fmt.Sprintf("step %q: %s", e.Step, e.Err) }
func (e *StepError) Unwrap() error { return e.Err }

// Refusal is km's decision not to go on, for the sake of the target.
type Refusal = guard.Refusal

// Event tells of progress. Step alone is set when a step starts, and Rows too while it moves rows.
type Event struct {
	Mapping string
	Step    string
	Rows    int64
	// Expected is how many rows the mapping read last time, or 0.
	Expected int64
	Waiting  string      // set when the step turns out to wait: for what, and who holds it
	Ended    *StepResult // set when the step ends
	Result   *Result     // set when the mapping ends
}

func seconds(d time.Duration) float64 { return math.Round(d.Seconds()*1e4) / 1e4 }
