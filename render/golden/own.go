package golden

import (
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km/dialect"
	"km/km/plan"
)

// sameSource takes the place of a source query that has been shown.
const sameSource = "/* the source query above */"

// ownText spells the header and the mapping's own SQL: first what it reads, then the rest in running order.
func ownText(p *plan.Plan) string {
	var out strings.Builder
	writeHeader(&out, p)
	var sections, sources []string
	add := func(section string) {
		if !slices.Contains(sections, section) { // a step may lie on both paths
			sections = append(sections, section)
		}
	}
	for i := range p.Steps {
		if step := &p.Steps[i]; readsSource(step) {
			add(ownStep(step, nil))
			sources = append(sources, sourceQuery(step, p.OwnConnection().Dialect))
		}
	}
	for _, part := range parts(p) {
		switch step := part.step; {
		case part.own:
			add(part.text())
		case step != nil && !readsSource(step) && (isOwn(step) || step.Review.HoldsSource && step.When.Only == 0):
			add(ownStep(step, sources))
		}
	}
	for _, section := range sections {
		out.WriteString("\n" + section)
	}
	return out.String()
}

func readsSource(step *plan.Step) bool {
	return step.Review.HoldsSource && step.When.Path != plan.Direct && step.When.Only == 0
}

// isOwn reports whether all of a step's action has to be read.
func isOwn(step *plan.Step) bool {
	r := step.Review
	return r.FromProject || r.WritesTarget || r.AltersTarget || step.Effect.Commit != nil
}

func sourceOf(action plan.Action) (source plan.Statement, has bool) {
	switch a := action.(type) {
	case plan.Transfer:
		return a.Source.Statement, true
	case plan.Compare:
		return a.Source.Statement, true
	}
	return plan.Statement{}, false
}

// sourceQuery returns the query that a step reads, through km or inside the database, or "".
func sourceQuery(step *plan.Step, d dialect.Dialect) string {
	if step.Review.Source != "" {
		return step.Review.Source
	}
	if source, has := sourceOf(step.Action); has {
		return source.SQL
	}
	parsed, err := sqlscan.Parse(d, step.Main().SQL)
	if err != nil {
		return ""
	}
	return parsed.InsertedQuery()
}

// ownStep spells a step without its guards' queries, and without the source queries that have been shown.
func ownStep(step *plan.Step, shown []string) string {
	var out strings.Builder
	writeHeading(&out, step)
	source, hasSource := sourceOf(step.Action)
	transfer, transfers := step.Action.(plan.Transfer)
	execute, executes := step.Action.(plan.Execute)
	switch {
	case step.Review.Source != "":
		writeSQL(&out, "Of these rows, those that differ from the target's:", plan.Statement{SQL: step.Review.Source})
	case hasSource && !isOwn(step):
		writeSQL(&out, "Read on "+source.Connection+":", source)
	case transfers && slices.Contains(shown, source.SQL):
		writeSQL(&out, "For each row of the source query above:", transfer.Load)
	case executes && step.Review.HoldsSource:
		for _, query := range shown {
			execute.SQL = replaceWords(execute.SQL, query, sameSource)
		}
		writeAction(&out, execute)
	default:
		writeAction(&out, step.Action)
	}
	return out.String()
}

// replaceWords replaces lines of a text that have the same words as old, however they are indented and wrapped.
func replaceWords(text, old, replacement string) string {
	want := strings.Fields(old)
	lines := strings.Split(text, "\n")
	for first, line := range lines {
		var have []string
		last := first
		for ; last < len(lines) && len(have) < len(want) && slices.Equal(have, want[:len(have)]); last++ {
			have = append(have, strings.Fields(lines[last])...)
		}
		if len(want) > 0 && slices.Equal(have, want) {
			indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
			return strings.Join(slices.Replace(lines, first, last, indent+replacement), "\n")
		}
	}
	return text
}
