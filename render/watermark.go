package render

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"km/km"
	"km/km/dialect"
	"km/km/plan"
	"km/render/internal/helper"
)

// startWatermark comes before any step is rendered. Rows that are read only once are never read beyond the next mark.
func (b *builder) startWatermark() {
	if w := b.Watermark; w != nil {
		b.setBinds = append(b.setBinds, plan.WindowStart, plan.WindowEnd, plan.RetryFirst, plan.RetryLast)
		if w.Once {
			b.window = helper.Window{Load: w.Load, Condition: b.aboutWatermark("first window")}
		}
	}
}

// watermarkFacts is what the fragments about a watermark take.
type watermarkFacts struct {
	SQL, Type, Relation string
	IsTime, Once        bool
}

func (b *builder) watermarkScope() (helper.Scope, watermarkFacts) {
	w, scope := b.Watermark, b.scope(b.LKM)
	scope.Load, scope.OnSource, scope.Window = w.Load, true, helper.Window{}
	return scope, watermarkFacts{SQL: w.SQL, Type: w.Type.Name, Relation: w.Relation, IsTime: w.Type.Kind.IsTime(), Once: w.Once}
}

func (b *builder) loadedWatermark() watermarkFacts {
	c := b.Watermark.Loaded
	return watermarkFacts{SQL: c.Quoted, Type: c.Type.Name, IsTime: c.Type.Kind.IsTime(), Once: b.Watermark.Once}
}

func (b *builder) aboutWatermark(fragment string) string {
	scope, facts := b.watermarkScope()
	return b.fragmentIn(scope, fragment, facts)
}

// byWatermark gives the LKM's steps their forms for the window, and adds what else a narrowed run needs.
func (b *builder) byWatermark(loading, integrating []step) []step {
	all := slices.Concat(loading, integrating)
	if b.plan.WhyWhole = b.obstacleToWatermark(all); b.plan.WhyWhole != "" || !b.ok() {
		return all
	}
	w := b.Watermark
	window := b.aboutWatermark(either(w.Once, "next window", "window"))
	forms := b.withForms(loading, plan.Narrowed, func(scope *helper.Scope) { scope.Window = helper.Window{Load: w.Load, Condition: window} })
	if len(forms) == len(loading) {
		b.problems.Addf(b.Written.Watermark.Column.Pos, "no step of %s uses getFilter, so a watermark cannot narrow what it reads", b.LKM.Name)
		return all
	}
	b.planWatermark(all)
	var added []step
	switch scope := b.inLoad(""); {
	case b.earlier.WantsVanished && !b.InPlace:
		keys := b.compareKeys(b.fragmentIn(scope, "place outside", window), "", plan.Condition{Only: plan.Narrowed})
		added = append([]step{keys}, b.behindKeys(helper.Outside(window))...)
	case b.Appends && !w.Once:
		scope.Known = 0 // a run that reads all would load rows twice too
		added = b.narrowStep(scope, km.Step{Name: "Leave out loaded keys", SQL: including("leave out loaded keys")})
	case w.Once && b.plan.Watermark.Rejected.SQL != "":
		sql := func(fragment string) km.Text {
			return km.Text{Value: b.ownFragment(b.Connection, fragment, b.loadedWatermark())}
		}
		added = b.narrowStep(scope, km.Step{Name: "Leave out loaded rows", SQL: sql("leave out loaded rows")})
		settle := km.Step{Name: "Delete errors that are tried again", Phase: plan.Apply, Order: "first", SQL: sql("delete retried errors")}
		integrating = append(integrating, b.narrowStep(scope, settle)...)
	}
	return slices.Concat(b.behindLoad(forms, added...), integrating)
}

// obstacleToWatermark says why every run has to read all rows, or returns "". Where that is the mapping's mistake, it reports it.
func (b *builder) obstacleToWatermark(steps []step) string {
	deletes, pos := b.removesRows(steps), b.Written.Watermark.Column.Pos
	switch {
	case b.Watermark == nil:
		return "a full reload needs every row"
	case b.Watermark.Once && (deletes || !b.shown.Appends && !b.Appends):
		b.problems.Addf(pos, "with no key, a watermark goes only with a module that does nothing but append")
	case !b.IKM.Says(km.AcceptsChanges) && (deletes || !b.Appends):
		return b.IKM.Name + ` does not say "accepts: changes", so it may take a row that is not read for one that has left`
	case b.Recycles && !b.Watermark.Once:
		return "recycling errors needs every row"
	case deletes && !b.Comparing:
		return "deletes can be found from the keys only where the LKM compares, and here " + b.LKMReason
	case deletes && !b.InPlace && !b.readsPlainly(), deletes && b.Watermark.Load != b.Loads[0]:
		return "km cannot read the source's keys alone, to find deletes"
	}
	return ""
}

func (b *builder) planWatermark(steps []step) {
	w := b.Watermark
	scope, facts := b.watermarkScope()
	query := func(fragment, condition string) plan.Statement {
		return b.sourceQuery(scope, fragment, facts, condition)
	}
	p := &plan.Watermark{
		Column: b.Written.Watermark.Column.Value, Kind: w.Type.Kind, Overlap: b.Written.Watermark.Overlap, Once: w.Once,
		Highest: query("highest", ""), HighestSince: query("highest", b.aboutWatermark("from the start")),
		AnyRow: b.ownQuery("any row in scope"),
	}
	if w.Once {
		p.CountNulls = query("count watermarks", b.aboutWatermark("no watermark"))
	} else if !w.Type.Kind.IsNumber() {
		p.HighestUpTo = query("highest", b.aboutWatermark("up to the end"))
	}
	p.CountAll = query("count watermarks", "")
	if c := w.Loaded; c != nil && b.checksFlow && b.hasUsualErrorTable(steps) && b.keepsWatermark(c.Type) {
		p.Rejected, p.RejectedKind = b.ownQuery("rejected watermarks", b.loadedWatermark()), c.Type.Kind
	}
	p.Basis, p.Variables = b.watermarkBasis()
	b.plan.Watermark = p
}

// keepsWatermark reports whether a column's value tells where to find its row in the source: nearly, or for Once exactly.
// Text does not, since the two sides may sort and pad it differently.
func (b *builder) keepsWatermark(to dialect.Type) bool {
	const microseconds = 6
	switch from := b.Watermark.Type; {
	case !to.Kind.IsTime() && !to.Kind.IsNumber(), to.StoredAsText(), to.Kind == dialect.Float, to.Scale < 0:
		return false
	case !b.Watermark.Once, to.Kind == dialect.Date, from.Kind == dialect.Integer:
		return true
	case to.Kind.IsTime():
		return from.Kind.IsTime() && to.Scale >= min(from.Scale, microseconds)
	default:
		return from.Kind == dialect.Decimal && to.Scale >= from.Scale
	}
}

// watermarkBasis marks what decides which rows are read and, unless they are read only once, what is made of them.
func (b *builder) watermarkBasis() (basis string, variables []string) {
	said := []string{b.Watermark.SQL, b.Written.Watermark.Column.Value, b.Written.Filter.Value, b.Written.Dedupe.Value}
	for _, load := range b.Loads {
		said = append(said, load.Filters...)
	}
	for i, source := range b.Written.Sources {
		said = append(said, b.Sources[i].Query, source.Value.Join, source.Value.On.Value)
	}
	if !b.Watermark.Once {
		said = append(said, b.plan.Settings, b.IKM.Name, b.Scope, fmt.Sprint(b.Written.Distinct))
		for _, c := range b.Loads[0].Columns {
			// Not the type's name, which the dictionary may spell otherwise than create: true did.
			said = append(said, c.Name, fmt.Sprint(c.Type.Kind, c.Type.Length, c.Type.Precision, c.Type.Scale), c.SQL)
		}
	}
	text := strings.Join(strings.Fields(strings.Join(said, " ")), " ")
	for _, name := range b.Project.Variables.Names() {
		if regexp.MustCompile(`(:|#\{?)` + regexp.QuoteMeta(name) + `\b`).MatchString(text) {
			variables = append(variables, name)
		}
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))), variables
}
