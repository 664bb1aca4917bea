package plan

import "strings"

// Step is one thing that a run does.
type Step struct {
	Name   string
	Module string
	Phase  Phase
	When   Condition
	Action Action
	Then   Reaction
	Effect Effect
	Review Review
}

// Review tells a reader which steps matter. Nothing that a run sends depends on it.
type Review struct {
	HoldsSource bool // it has the mapping's source query
	// Source is that query, where the step's own SQL is built around it and is not the project's.
	Source string
	// FromProject is set where the project's own files wrote some of it: a module, a fragment, a check or a refresh query.
	FromProject bool
	// WritesTarget is set where it may change the target's rows, and AltersTarget where it is DDL on the target.
	WritesTarget, AltersTarget bool
	// Others names the user's other tables whose rows it changes, on any connection, and InBulk is set where DDL does that.
	Others []string
	InBulk bool
}

// Phase says when a step runs.
type Phase string

// The phases, in order.
const (
	Prepare Phase = "prepare" // each step commits; the target is not written
	Apply   Phase = "apply"   // one transaction
	Finish  Phase = "finish"  // after the commit
	Failure Phase = "failure" // after a failure or a refusal, behind the rollback
	Cleanup Phase = "cleanup" // last, also after a failure
)

// Phases lists the phases in order.
func Phases() []Phase { return []Phase{Prepare, Apply, Finish, Failure, Cleanup} }

// FollowsTransaction reports whether the phase comes when the transaction has ended, one way or the other.
func (p Phase) FollowsTransaction() bool { return p != Prepare && p != Apply }

// Path is a way through the prepare and apply phases. An empty target is first tried
// on the direct path, and the first bad row sends the run back to the staged one.
type Path string

// The paths, in running order.
const (
	Opening Path = "opening" // before the paths part
	Direct  Path = "direct"
	Staged  Path = ""
	Both    Path = "both" // on the staged path, even where a comparison has found nothing to do
)

// Condition decides at run time whether a step runs.
type Condition struct {
	Path Path
	// Only and Never tell apart the forms of one step.
	Only, Never Circumstances

	IfTotal Counter  // that total is above 0
	IfRows  []string // one of these steps had rows
	// UnlessEnforced skips the step if a constraint keeps the target's key unique, and UnlessExists if the table that it creates is there.
	UnlessEnforced, UnlessExists bool
	// IfThere skips a step that drops or empties a work table, unless this run has made that or an earlier one has left it.
	IfThere bool
	// UnlessFew skips the statistics of a work table, if these steps have put no more than FewRows into it.
	UnlessFew []string
	// UnlessWatched, a column, skips the step if a trigger, a view or a foreign key would pass a change of it on.
	// With InWholeGroup, it also does if another member of the group might read it.
	UnlessWatched string
	InWholeGroup  bool
	// Linking makes a step wait until every member of the group has staged its rows or, in the apply phase, inserted and updated.
	Linking bool
}

// Circumstances is a set of things that a run finds out before it reads the source. A script knows of none.
type Circumstances uint8

// The circumstances.
const (
	Narrowed  Circumstances = 1 << iota // marks or a watermark let it read only the rows that changed
	SourceKey                           // a constraint of the source keeps the key unique
	InDoubt                             // marks show that the target may not be as the last run left it
)

// Fits reports whether this form of a step is the one for a run's circumstances.
func (c *Condition) Fits(known Circumstances) bool { return c.Only&^known == 0 && c.Never&known == 0 }

// FewRows is so few that any way to join them is quick.
const FewRows = 50

// Reaction is what follows from a step's rows or its error.
type Reaction struct {
	Ignore []string // kinds and codes of error
	// Constraint names the check that the step anticipates. If the target has it, a row that the step cannot judge is left to that.
	Constraint string
	Repeat     bool   // until it changes no row
	Refuse     string // if it has rows, the run stops with this message
	Warn       string // if it has rows, the run says this
}

// On reports whether the step lies on a path.
func (s *Step) On(path Path) bool {
	return s.When.Path == path || path == Staged && s.When.Path == Both
}

// Main returns the statement that the step is there for, which is its last.
func (s *Step) Main() Statement {
	statements := s.Action.Statements()
	return statements[len(statements)-1]
}

// WrittenName is the name without what follows it in parentheses.
func (s *Step) WrittenName() string {
	written, _, _ := strings.Cut(s.Name, " (")
	return written
}

// IsCalled reports whether a user who types name means this step.
func (s *Step) IsCalled(name string) bool {
	return strings.EqualFold(s.Name, name) || strings.EqualFold(s.WrittenName(), name)
}
