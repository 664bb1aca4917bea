package render

import (
	"cmp"
	"slices"

	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
	"km/render/internal/resolve"
)

// obstacleToMarks says why a row might have to change although nobody has written it, or returns "".
func (b *builder) obstacleToMarks(steps []step) string {
	switch {
	case !b.Comparing:
		return b.LKM.Name + " loads every row"
	case !b.Loads[0].IsOneTable() || len(b.Loads) > 1 || b.Target.View:
		return "a target row does not depend on just one row of one table"
	case b.SourceKey == nil:
		return "no constraint of the source keeps the key unique"
	case b.Late, b.Connection.StatePrefix != "":
		return "it is staged inside a transaction"
	case !b.loadsAsItIs(steps) || !keepsToApply(steps, b.Loads[0].Table) || slices.ContainsFunc(steps, hidesItsWork):
		return "km cannot tell that the modules leave the rows as they were read"
	}
	for _, c := range b.Loads[0].Columns {
		if c.Type.NamesObjects() || c.SourceType.NamesObjects() {
			return "the values of column " + c.Name + " are names in the dictionary"
		}
	}
	if word := b.outsideTheRow(); word != "" {
		return word + " may depend on more than the row"
	}
	return ""
}

func hidesItsWork(s step) bool {
	return s.Effect.Commit != nil || s.Phase == plan.Prepare && s.Effect.Opaque
}

// rowTexts returns the SQL that decides which rows there are and what they hold, for the source and for the target.
func (b *builder) rowTexts() (source, target []string) {
	source = slices.Clone(b.Loads[0].Filters)
	for _, c := range b.Loads[0].Columns {
		if c.Key || c.Compare {
			source = append(source, c.SQL)
		}
	}
	scope := b.scope(b.IKM)
	return source, []string{b.Scope, b.fragmentIn(scope, "live", "T"), b.fragmentIn(scope, "matches", "T")}
}

func (b *builder) outsideTheRow() string {
	source, target := b.rowTexts()
	_, inSource := b.RowCalls(b.Sources[0].Table, b.Sources[0].Alias, source)
	_, inTarget := b.RowCalls(b.Target.Table, "T", target)
	return cmp.Or(inSource, inTarget)
}

// byMarks adds to the LKM's steps those that take their place where the marks hold.
func (b *builder) byMarks(loading []step) []step {
	b.setBinds = append(b.setBinds, plan.SourceMark, plan.TargetMark, plan.NextMark, plan.OwnWrites, plan.OpenPlaces, plan.MissedRows)
	scope, source := b.inLoad(""), b.Sources[0]
	sourceTexts, targetTexts := b.rowTexts()
	onTarget := func(fragment string, args ...any) plan.Statement {
		return b.ownSQL(b.fragmentIn(scope, fragment, args...))
	}
	ofTarget := b.tableFacts(b.Target.Table, "T", b.OnlyTarget, targetTexts)
	b.plan.Marks = &plan.Marks{
		Decides: b.mayBeIdle(), Deletes: b.earlier.WantsVanished,
		FillsAlike: !slices.ContainsFunc(b.Columns, func(c *resolve.Column) bool { return c.Compare && !c.Insert }),
		Source: plan.MarkedTable{
			State: b.sourceQuery(scope, "table state", b.tableFacts(source.Table, source.Alias, source.Only, sourceTexts)),
			Count: b.sourceQuery(scope, "count changed source rows", source.Alias),
		},
		Target: plan.MarkedTable{State: onTarget("table state", ofTarget), Count: onTarget("count changed target rows")},
		Known:  onTarget("count known keys"), Written: onTarget("count own writes", ofTarget), Staged: onTarget("count staged writes"),
		Open: onTarget("open rows", plan.MaxOpenRows),
	}
	for i := range loading {
		if b.fillsWorkTable(loading[i]) {
			loading[i].When.Never |= plan.Narrowed
		}
	}
	fragment := func(name string) string { return b.fragmentIn(scope, name, source.Alias) }
	changed := b.transferStep("Load changed rows", fragment("source row is new"))
	keys := []step{b.compareKeys(fragment("place of old row"), fragment("doubt of row"), plan.Condition{Only: plan.Narrowed | plan.InDoubt})}
	if b.earlier.WantsVanished {
		keys = append(keys, b.compareKeys("", "", plan.Condition{Only: plan.Narrowed, Never: plan.InDoubt}))
	}
	return b.behindLoad(loading, slices.Concat(changed, keys, b.behindKeys(fragment("row was missed")))...)
}

// tableFacts is what the fragment "table state" takes.
type tableFacts struct {
	Name string
	Only bool
	// HasOwnTypes is set where a value may be spelled otherwise once its type is altered.
	HasOwnTypes bool
	// Computes is set where the mapping applies an operator or a function to its rows, and Calls names the functions.
	Computes bool
	Calls    []string
}

func (b *builder) tableFacts(table *schema.Table, alias string, only bool, texts []string) tableFacts {
	calls, _ := b.RowCalls(table, alias, texts)
	return tableFacts{
		Name: table.Name.SQL(b.Dialect), Only: only, Computes: calls.Computes, Calls: calls.Functions,
		HasOwnTypes: slices.ContainsFunc(table.Columns, func(c schema.Column) bool { return c.Type.Kind == dialect.Other }),
	}
}
