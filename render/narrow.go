package render

import (
	"cmp"
	"slices"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/plan"
	"km/render/internal/helper"
)

// A narrowed run stages the source rows that marks or a watermark call changed. It then compares the two sides'
// keys, if it has to, and stages the keys that vanished and the rows that the target turns out to need as well.

// narrowed returns the LKM's and the IKM's steps, with those that let a run read only what changed.
func (b *builder) narrowed(loading, integrating []step) []step {
	switch all := slices.Concat(loading, integrating); {
	case !b.ok():
		return all
	case b.Written.Watermark != nil:
		return b.byWatermark(loading, integrating)
	case b.Dialect.StampsRows() && b.Loads[0].Connection.Dialect.StampsRows() && b.renderer.options.Scratch == "":
		if b.plan.WhyWhole = b.obstacleToMarks(all); b.plan.WhyWhole == "" {
			return slices.Concat(b.byMarks(loading), integrating)
		}
		return all
	default:
		return all
	}
}

// inLoad is the scope for km's own statements about the first load, in a narrowed run.
func (b *builder) inLoad(window string) helper.Scope {
	scope := b.scope(b.LKM)
	scope.Load, scope.Known, scope.Window = b.Loads[0], plan.Narrowed, helper.Window{Load: b.Loads[0], Condition: window}
	return scope
}

// narrowStep renders a step of km's own for a narrowed run.
func (b *builder) narrowStep(scope helper.Scope, written km.Step) []step {
	written.Module, written.Phase = kmItself, cmp.Or(written.Phase, plan.Prepare)
	written.Pos, written.SQL.Pos, written.SourceSQL.Pos = ownPos, ownPos, either(written.SourceSQL.Value != "", ownPos, km.Pos{})
	earlier := b.earlier
	steps := b.renderStep(scope, &written)
	for i := range steps {
		steps[i].When.Only, steps[i].asked = scope.Known, 0
	}
	b.earlier = earlier
	return steps
}

// ownPos stands for the file of a step that km adds.
var ownPos = km.Pos{File: "templates/fragments/narrow.sql", Line: 1}

func including(fragment string) km.Text { return km.Text{Value: `{{include "` + fragment + `"}}`} }

// transferStep stages the source rows in a window.
func (b *builder) transferStep(name, window string) []step {
	return b.narrowStep(b.inLoad(window), km.Step{Name: name, SourceSQL: including("source query"), SQL: including("stage rows")})
}

// compareKeys makes the step of that name. The lists follow the key in each side's query.
func (b *builder) compareKeys(inSource, inTarget string, when plan.Condition) step {
	scope := b.inLoad("")
	source := plan.Source{Statement: b.sourceQuery(scope, "source keys", inSource), CarriesMisfits: true}
	source.Columns = b.transferColumns(scope, plan.Staged)
	target := b.ownSQL(b.fragmentIn(scope, "target keys", inTarget))
	compare := b.ownStep(keysStep, plan.CompareKeys{Source: source, Target: target, KeepsVanished: b.earlier.WantsVanished})
	compare.written, compare.When = &km.Step{Phase: plan.Prepare}, when
	compare.rank, compare.Review = compare.written.Rank(false, false), plan.Review{}
	return compare
}

const keysStep = "Compare keys"

// behindKeys stages what comparing the keys has found. missed is the window for the source rows that it has noted.
func (b *builder) behindKeys(missed string) []step {
	scope := b.inLoad("")
	var vanished []step
	if b.earlier.WantsVanished {
		vanished = b.narrowStep(scope, km.Step{Name: "Load vanished keys", SourceSQL: including("source query"), SQL: including("stage keys")})
	}
	for i := range vanished {
		vanished[i].Action, vanished[i].Effect.Reads = plan.Stage{Statement: vanished[i].Main()}, false
		vanished[i].Review.HoldsSource = false
	}
	rest := b.transferStep("Load missed rows", missed)
	for i := range rest {
		rest[i].When.IfRows = []string{keysStep}
	}
	return append(vanished, rest...)
}

// fillsWorkTable reports whether one of the LKM's steps brings rows to the first load's table.
func (b *builder) fillsWorkTable(s step) bool {
	_, compares := s.Action.(plan.Compare)
	return compares || s.parsed != nil && s.parsed.Kind == sqlscan.Insert && s.parsed.Table.MayBe(b.Loads[0].Table)
}

// behindLoad puts steps behind the last one that fills the work table.
func (b *builder) behindLoad(loading []step, more ...step) []step {
	at := len(loading)
	for at > 0 && !b.fillsWorkTable(loading[at-1]) {
		at--
	}
	return slices.Insert(loading, at, more...)
}

// readsPlainly reports whether km can write other queries for the rows that the LKM reads.
func (b *builder) readsPlainly() bool {
	return len(b.Loads) == 1 && b.LKM.Says(km.AcceptsDirect) && b.sourceQuery(b.inLoad(""), "source query").SQL == b.plainSourceQuery()
}

func (b *builder) plainSourceQuery() string {
	return b.sourceQuery(b.inLoad(""), "plain source query").SQL
}

func (b *builder) fragmentIn(scope helper.Scope, name string, args ...any) string {
	text, err := b.engine.Include(scope, name, args...)
	b.addProblem(b.Written.Pos, err)
	return text
}

// sourceQuery renders a fragment as a statement for the server of the scope's load.
func (b *builder) sourceQuery(scope helper.Scope, fragment string, args ...any) plan.Statement {
	scope.OnSource = true
	return b.statement(km.Text{Value: b.fragmentIn(scope, fragment, args...), Pos: b.Written.Pos}, scope.Load.Connection, nil).Statement
}

// withSurvey adds the step that decides whether the run is narrowed, behind those that open it.
func (b *builder) withSurvey(steps []step) []step {
	var survey step
	switch p := b.plan; {
	case p.Marks != nil:
		survey = b.ownStep("Read the marks", plan.ReadMarks{Statement: p.Marks.Source.Count})
	case p.Watermark != nil:
		survey = b.ownStep("Read the watermark", plan.ReadWatermark{Statement: p.Watermark.Highest})
	default:
		return steps
	}
	survey.Review.FromProject = false
	at := slices.IndexFunc(steps, func(s step) bool { return s.Phase != plan.Prepare || s.When.Path != plan.Both })
	return slices.Insert(steps, max(at, 0), survey)
}
