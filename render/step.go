package render

import (
	"cmp"
	"fmt"
	"slices"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/plan"
	"km/render/internal/helper"
	"km/render/internal/resolve"
	"km/render/internal/templating"
)

// step is a rendered step, with what the steps around it need to know of it.
type step struct {
	plan.Step
	written *km.Step
	scope   helper.Scope
	asked   plan.Circumstances // under which it might be rendered otherwise
	rank    int
	// parsed is its statement, unless that runs on another server than the target's.
	parsed *sqlscan.Statement
	moves  []sqlscan.Move
}

func (s step) isStagedApply() bool { return s.Phase == plan.Apply && s.When.Path != plan.Direct }

func (s step) empties() bool { return s.Effect.Target != nil && s.Effect.Target.Empties }

func (b *builder) holds(scope helper.Scope, written *km.Step) bool {
	return !written.When.Stated() || b.text(scope, templating.AsCondition(written.When)) != ""
}

// renderSteps renders a written step: once, once for each rule, or not at all.
func (b *builder) renderSteps(scope helper.Scope, written *km.Step) []step {
	if written.Path == plan.Direct && !b.Direct {
		return nil
	}
	known := len(b.problems)
	rules := []*resolve.Rule{nil}
	if written.ForEach != "" {
		var problems km.Problems
		rules, problems = b.Rules(written.ForEach, scope.Static)
		b.problems = append(b.problems, problems...)
		// A parent that is loaded afterwards is not staged yet, so the database is the judge of that key.
		rules = slices.DeleteFunc(rules, func(r *resolve.Rule) bool { return !scope.Static && slices.Contains(b.LaterKeys, r.ForeignKey) })
	}
	var steps []step
	for _, scope.Rule = range rules {
		if b.holds(scope, written) {
			steps = append(steps, b.renderStep(scope, written)...)
		}
	}
	for i := known; i < len(b.problems); i++ {
		// What a mapping does wrong shows in many of km's own steps, and naming one would not help.
		if p := &b.problems[i]; !written.Pos.Embedded() && p.Code != km.CodeNoKey {
			p.Step = written.Name
		}
	}
	return steps
}

// renderStep gives two steps for one that compares: the comparison, and the loading of its differences.
func (b *builder) renderStep(scope helper.Scope, written *km.Step) []step {
	if written.Unconverted != "" {
		b.problems.Addf(written.Pos, "the step is not converted: %s", written.Unconverted)
		return nil
	}
	s := b.bareStep(scope, written)
	source, readsWork := b.renderSource(scope, written)
	var rowBinds *bindNames
	if source.is(sqlscan.Query) {
		rowBinds = bindsOf(source.parsed)
	}
	main := b.renderStatement(scope, written.SQL, rowBinds)
	if written.InheritsSource && main.SQL != "" && !rowBinds.feeds(main) {
		source, main = statement{}, b.renderStatement(scope, written.SQL, nil)
	}
	switch {
	case source.SQL == "" && main.SQL == "":
		return nil
	case source.SQL == "" || main.SQL == "":
		if main.SQL == "" {
			main = source
		}
		b.readEffect(scope, &s, main)
		b.noteForReview(&s, main)
		s.Action = b.actionOf(&s, main)
		return []step{s}
	case rowBinds == nil:
		b.problems.Addf(written.SourceSQL.Pos, "sql runs for the rows of source_sql, so that has to be a query; use two steps")
		return nil
	}
	rows := plan.Source{Statement: source.Statement, ReadsWork: readsWork, Columns: b.transferColumns(scope, written.Path)}
	s.Action = plan.Transfer{Source: rows, Load: main.Statement}
	b.readEffect(scope, &s, source, main)
	b.noteForReview(&s, source, main)
	if scope.Load == nil || !scope.Load.Compares || scope.Known&plan.Narrowed != 0 {
		return []step{s}
	}
	compared := b.renderStatement(scope, written.TargetSQL, nil)
	if compared.SQL == "" {
		return []step{s}
	}
	steps := split(s, plan.Compare{Source: rows, Target: compared.Statement})
	b.noteForReview(&steps[0], source, compared)
	b.noteForReview(&steps[1], main)
	return steps
}

// split makes a comparison and a Stage of a transfer.
func split(transfer step, compare plan.Compare) []step {
	first, second := transfer, transfer
	first.Name, first.Action, first.parsed = transfer.Name+" (compare)", compare, nil
	first.Then, first.Effect = plan.Reaction{}, plan.Effect{Reads: transfer.Effect.Reads}
	second.Action, second.Effect.Reads = plan.Stage{Statement: transfer.Main()}, false
	return []step{first, second}
}

// bareStep has all but the action and the effect.
func (b *builder) bareStep(scope helper.Scope, written *km.Step) step {
	isOwnParent := b.RefersToItself()
	s := step{written: written, scope: scope, rank: written.Rank(isOwnParent, isOwnParent || b.node.IsParent)}
	s.Name, s.Module, s.Phase = stepName(scope, written.Name), written.Module, written.Phase
	s.When = plan.Condition{Path: written.Path, UnlessEnforced: written.UnlessEnforced}
	if total := plan.Counter(written.IfRows.Value); total.IsTotal() {
		s.When.IfTotal = total
	}
	s.Then = plan.Reaction{Repeat: written.Repeat, Refuse: b.text(scope, written.Refuse), Warn: b.text(scope, written.Warn)}
	if scope.Rule != nil && scope.Rule.Kind == "CONSTRAINT" && !scope.Static {
		s.Then.Constraint = scope.Rule.Name
	}
	if len(written.Ignore) > 0 {
		s.Then.Ignore = km.Strings(written.Ignore)
	}
	return s
}

// actionOf is for a step with one statement.
func (b *builder) actionOf(s *step, only statement) plan.Action {
	switch {
	case !b.Standalone && s.Effect.Creates.MayBe(b.Work.Errors):
		return plan.KeepErrors{Statement: only.Statement, Columns: b.errorColumns(only.parsed)}
	case !only.is(sqlscan.Query):
	case s.written.Sets:
		b.setBinds = append(b.setBinds, bindsOf(only.parsed).names...)
		return plan.Set{Statement: only.Statement}
	case s.Effect.Counter != "" || s.Effect.Reads:
		return plan.Count{Statement: only.Statement}
	case s.Then.Refuse != "" || s.Then.Warn != "":
		return plan.Query{Statement: only.Statement}
	}
	return plan.Execute{Statement: only.Statement, Numbers: only.numbers}
}

// renderSource also reports whether the query reads what earlier steps wrote beside the target.
func (b *builder) renderSource(scope helper.Scope, written *km.Step) (source statement, readsWork bool) {
	if !written.SourceSQL.Stated() {
		return statement{}, false
	}
	if b.Standalone {
		scope = b.sourceScope(scope, written)
	}
	load := cmp.Or(scope.Load, scope.Loads[0])
	conn := load.Connection
	sql, besideTarget, err := b.engine.RenderSource(scope, written.SourceSQL)
	if b.addProblem(written.SourceSQL.Pos, err); besideTarget {
		conn = b.Connection
	}
	readsWork = besideTarget || b.Standalone || len(b.Loads) > 1 && load.Index == 0
	return b.justRendered(km.Text{Value: sql, Pos: written.SourceSQL.Pos}, conn, nil), readsWork
}

func (b *builder) renderStatement(scope helper.Scope, template km.Text, rowBinds *bindNames) statement {
	if !template.Stated() {
		return statement{}
	}
	return b.justRendered(km.Text{Value: b.text(scope, template), Pos: template.Pos}, scope.Connection, rowBinds)
}

// justRendered makes a statement of the engine's last text, and keeps what that included.
func (b *builder) justRendered(text km.Text, conn *km.Connection, rowBinds *bindNames) statement {
	included := b.engine.Included
	s := b.statement(text, conn, rowBinds)
	s.included = included
	return s
}

// stepName tells apart the copies of a step that is rendered for each rule, or for each source server.
func stepName(scope helper.Scope, name string) string {
	switch {
	case scope.Rule != nil && scope.Rule.Name != "":
		return fmt.Sprintf("%s (%s)", name, scope.Rule.Name)
	case scope.Load != nil && scope.Load.Index > 0:
		return fmt.Sprintf("%s (%s)", name, scope.Load.Alias())
	}
	return name
}

// transferColumns lists what the values of a source query have to fit, by the names of their binds.
func (b *builder) transferColumns(scope helper.Scope, path plan.Path) []plan.Column {
	columns := b.Columns
	if scope.Load != nil {
		columns = scope.Load.Columns
	} else if path != plan.Direct {
		return nil
	}
	list := make([]plan.Column, len(columns))
	for i, c := range columns {
		list[i] = plan.Column{
			Bind: km.Unquote(scope.AliasOf(c)), Name: c.Name, Type: c.Type.Storable(),
			Key: c.Key, Ordered: c.IsEffectiveDate(), Decides: c.Decides, Required: path == plan.Direct && (c.Key || c.NotNull),
		}
	}
	return list
}
