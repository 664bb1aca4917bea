package km

import (
	"regexp"
	"slices"

	"km/internal/base/suggest"
	"km/km/plan"
)

// Step is one statement of a module, or a change to an inherited one.
type Step struct {
	Pos         Pos
	Name        string `yaml:"name" doc:"Unique in the module. Other modules refer to it."`
	Description string `yaml:"description" doc:"Why the step is there."`
	Use         Text   `yaml:"use" doc:"The group of steps to put here."`
	Before      Text   `yaml:"before" doc:"The step to run before; its phase is taken over."`
	After       Text   `yaml:"after" doc:"The step to run after; its phase is taken over."`
	Replace     Text   `yaml:"replace" doc:"The inherited step to change. What is not restated stays."`
	Remove      Text   `yaml:"remove" doc:"The inherited step to drop."`

	Phase   plan.Phase `yaml:"phase" oneof:"prepare apply finish failure cleanup" doc:"When it runs; prepare if left out, or in a procedure apply."`
	Order   string     `yaml:"order" oneof:"first last early-if-own-parent late-if-parent" doc:"Keeps the step at the start or the end of its phase, always or only where foreign keys call for it."`
	Path    plan.Path  `yaml:"path" oneof:"direct both" doc:"The step belongs to the direct load of an empty target, or to that and the ordinary run."`
	When    Text       `yaml:"when" doc:"A template condition, without the braces, decided when rendering."`
	ForEach string     `yaml:"for_each" oneof:"key primary-key unique-key foreign-key condition not-null not-null-list" doc:"In a CKM: repeat for each rule of this kind."`

	SQL              Text   `yaml:"sql" doc:"The statement to run on the target's connection."`
	SourceSQL        Text   `yaml:"source_sql" doc:"A statement for the source. If it is a query, sql runs for its rows, with :COLUMN binds."`
	TargetSQL        Text   `yaml:"target_sql" doc:"In an LKM: a query for the target's rows, so that only source rows that differ go on."`
	Check            string `yaml:"check" oneof:"flow static" doc:"In an IKM: run the CKM here, on the flow table or on the target."`
	Connection       Text   `yaml:"connection" doc:"In a procedure: where sql runs, if not on its own connection. Not in the apply phase."`
	SourceConnection Text   `yaml:"source_connection" doc:"In a procedure: where source_sql runs; with its first {{table}} if left out."`
	Unconverted      string `yaml:"unconverted" doc:"Why the step's text is not yet km's. Rendering fails if it would run."`

	IfRows         Text         `yaml:"if_rows" doc:"Run only if that earlier step, or the total insert, update, delete or reject, has rows."`
	UnlessEnforced bool         `yaml:"unless_enforced" doc:"Skip where a constraint of the target keeps the key unique."`
	Ignore         []Text       `yaml:"ignore" doc:"Errors to pass over: not-found, exists, duplicate, denied, or a database's own code."`
	Counter        plan.Counter `yaml:"counter" oneof:"read insert update delete reject would-delete none" doc:"The total that the step's rows go to. A query gives the number itself."`
	AtCommit       bool         `yaml:"at_commit" doc:"In a CKM's check of the flow: it keeps its place among the steps, but runs last in the transaction."`
	Touches        string       `yaml:"touches" oneof:"I U D scope nothing" doc:"The only target rows that the SQL writes: those with that flag in the flow table, those in scope, or none."`
	Commits        bool         `yaml:"commits" doc:"The apply step may be DDL. The target is then no longer changed all at once."`
	Repeat         bool         `yaml:"repeat" doc:"Run again until no row changes."`
	Sets           bool         `yaml:"sets" doc:"The query's one row becomes binds for later steps."`
	Refuse         Text         `yaml:"refuse" doc:"Stop the run with this message if the step has rows."`
	Warn           Text         `yaml:"warn" doc:"Show this message if the step has rows."`

	Module string // the module that wrote it last
	// InheritsSource is set where sql was replaced and source_sql was not. The source then counts only if sql still binds its columns.
	InheritsSource bool

	stated []string // the settings that its file has
}

func (s *Step) noteStated(key string) { s.stated = append(s.stated, key) }

// Statements lists the step's templates of SQL.
func (s *Step) Statements() []Text { return stated(s.SQL, s.SourceSQL, s.TargetSQL) }

// The orders that move a step only where foreign keys call for it.
const (
	EarlyIfOwnParent = "early-if-own-parent" // the target refers to itself
	LateIfParent     = "late-if-parent"      // it does, or a deleting mapping's target refers to it
)

var orders = []string{"first", EarlyIfOwnParent, "", LateIfParent, "last"}

// Rank orders steps by phase, and within a phase by their order setting.
func (s *Step) Rank(isOwnParent, isParent bool) int {
	order := s.Order
	if order == EarlyIfOwnParent && !isOwnParent || order == LateIfParent && !isParent {
		order = ""
	}
	return len(orders)*slices.Index(plan.Phases(), s.Phase) + slices.Index(orders, order)
}

var (
	ignorableKinds = []string{"not-found", "exists", "duplicate", "denied"}
	errorCode      = regexp.MustCompile(`^(?i:ORA-\d{1,5}|SQLITE_\w+)$|^[0-9A-Z]{5}$`)
)

func (m *Module) checkStep(i int, problems *Problems) {
	step := &m.Steps[i]
	report := func(pos Pos, format string, args ...any) {
		problem := Problemf(pos, format, args...)
		problem.Step = step.Name
		*problems = append(*problems, problem)
	}
	hasSQL := step.SQL.Stated() || step.SourceSQL.Stated()
	switch {
	case step.Check != "" && (hasSQL || m.Kind != IKM):
		report(step.Pos, "check belongs in an IKM, in a step with no SQL of its own")
	case step.Check == "" && !hasSQL && step.Unconverted == "":
		report(step.Pos, "the step has no sql")
	case len(stated(step.Connection, step.SourceConnection)) > 0 && m.Kind != procedureKind && m.Kind != StepGroup:
		report(step.Pos, "connection and source_connection belong in a procedure")
	case m.Kind == procedureKind && (step.Path != "" || step.Touches != "" || step.UnlessEnforced || step.Counter == plan.WouldDelete):
		report(step.Pos, "path, touches, unless_enforced and would-delete are about a mapping's target, and a procedure has none")
	case step.ForEach != "" && m.Kind != CKM:
		report(step.Pos, "for_each belongs in a CKM")
	case step.AtCommit && m.Kind != CKM && m.Kind != StepGroup:
		report(step.Pos, "at_commit belongs in a CKM; elsewhere say phase: apply and order: last")
	case step.TargetSQL.Stated() && (m.Kind != LKM || !step.SourceSQL.Stated() || !step.SQL.Stated()):
		report(step.Pos, "target_sql belongs in an LKM, beside source_sql and sql")
	case step.Touches != "" && step.Touches != "nothing" && step.Phase != plan.Apply:
		report(step.Pos, "touches belongs in the apply phase; no other step may write the target")
	case step.Commits && step.Phase != plan.Apply:
		report(step.Pos, "commits belongs in the apply phase; every other step commits anyway")
	}
	if step.IfRows.Stated() && !plan.Counter(step.IfRows.Value).IsTotal() {
		if earlier := m.StepNames()[:i]; !slices.Contains(earlier, step.IfRows.Value) {
			report(step.IfRows.Pos, "if_rows names %q, which is no earlier step%s", step.IfRows, suggest.Hint(step.IfRows.Value, earlier))
		}
	}
	for _, ignored := range step.Ignore {
		if !slices.Contains(ignorableKinds, ignored.Value) && !errorCode.MatchString(ignored.Value) {
			report(ignored.Pos, "%q is no kind of error and no error code%s", ignored, suggest.Hint(ignored.Value, ignorableKinds))
		}
	}
}
