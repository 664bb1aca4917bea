package plan

import (
	"km/km/dialect"
	"km/km/schema"
)

// Phase says when a step runs.
type Phase string

// The phases, in order.
const (
	Prepare Phase = "prepare" // each step commits; the target is not written
	Apply   Phase = "apply"   // one transaction
	Finish  Phase = "finish"  // after the commit
	Cleanup Phase = "cleanup" // last, also after a failure
)

// Phases lists the phases in order.
func Phases() []Phase { return []Phase{Prepare, Apply, Finish, Cleanup} }

// Counter is the total that a step's rows are added to.
type Counter string

// The totals of a run.
const (
	Read     Counter = "read"
	Inserted Counter = "insert"
	Updated  Counter = "update"
	Deleted  Counter = "delete"
	Rejected Counter = "reject"
	// Doomed is not added up: it is what the apply phase would delete, checked against the limit at once.
	Doomed Counter = "would-delete"
)

// IsTotal reports whether the counter is one that a run adds up.
func (c Counter) IsTotal() bool {
	return c == Read || c == Inserted || c == Updated || c == Deleted || c == Rejected
}

// Path says on which way through prepare and apply a step lies. An empty target
// is first tried on the direct path, and the first bad row sends the run back
// to the staged one.
type Path string

// The paths.
const (
	Staged Path = ""
	Direct Path = "direct"
	Both   Path = "both"
)

// Loss says how a step can remove rows from the target.
type Loss uint8

// The ways to remove rows.
const (
	NoLoss     Loss = iota
	PlainLoss       // a DELETE, whose count tells
	HiddenLoss      // a block, a MERGE that deletes, a TRUNCATE: only the table's row count tells
)

// Step is one rendered statement, or a source query with the statement that takes its rows.
type Step struct {
	Name             string `json:"name"`
	Module           string `json:"module"`
	Phase            Phase  `json:"phase"`
	Connection       string `json:"connection"`
	SQL              string `json:"sql,omitempty"`
	SourceConnection string `json:"source_connection,omitempty"`
	SourceSQL        string `json:"source_sql,omitempty"`
	// TargetSQL returns the rows to compare the source's with; only those that differ go on.
	TargetSQL string `json:"target_sql,omitempty"`
	// KeepsVanished is set where a later step wants the keys that only the target has.
	KeepsVanished bool `json:"keeps_vanished,omitempty"`
	// LooksAhead has the two sides read before any work table is made. If nothing
	// differs, the prepare and apply steps that are not on Both paths are left out.
	LooksAhead bool `json:"looks_ahead,omitempty"`

	Path           Path     `json:"path,omitempty"`
	IfRows         string   `json:"if_rows,omitempty"`         // runs only if that step, or that total, has rows
	UnlessEnforced bool     `json:"unless_enforced,omitempty"` // skipped if a constraint keeps the target's key unique
	Ignore         []string `json:"ignore,omitempty"`
	Counter        Counter  `json:"counter,omitempty"`
	Commits        bool     `json:"commits,omitempty"`
	Repeat         bool     `json:"repeat,omitempty"` // until it changes no row
	Sets           bool     `json:"sets,omitempty"`   // its one row becomes binds for later steps
	Refuse         string   `json:"refuse,omitempty"` // if it has rows, the run stops with this message
	Warn           string   `json:"warn,omitempty"`   // if it has rows, the run says this

	// Refreshes names the variable that takes the query's one value, once in a run.
	Refreshes string `json:"refreshes,omitempty"`
	// CountSQL tells how many numbers to reserve for the statement's :NAME_NEXTVAL, which is the first of them.
	CountSQL string `json:"count_sql,omitempty"`

	Builtin bool `json:"-"`
	IsDDL   bool `json:"-"`
	Loss    Loss `json:"-"`
	// CountOutside, for an update that counts as a delete, counts the rows outside the scope that it would mark.
	CountOutside string `json:"-"`
	// ReadsWork is set where SourceSQL reads what earlier steps wrote beside the target.
	ReadsWork bool `json:"-"`
	// Writes is the table that the statement names, if any.
	Writes schema.Name `json:"-"`
	// Columns are the types that the source's values have to fit, by name.
	Columns []Column `json:"-"`
	// Keeps is the shape of the lasting table that this step creates.
	Keeps []schema.Column `json:"-"`
}

// Column is where one column of a source query is bound for.
type Column struct {
	Bind     string
	Name     string // in the target, for messages
	Type     dialect.Type
	Key      bool
	Required bool // the step has no check behind it, so a NULL has to stop it
}

// On reports whether the step lies on a path.
func (s *Step) On(path Path) bool { return s.Path == path || s.Path == Both }

// Deletes reports whether the step's purpose is to remove target rows, or to mark them as removed.
func (s *Step) Deletes() bool { return s.Counter == Deleted || s.Loss == PlainLoss }
