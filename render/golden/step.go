package golden

import (
	"strings"

	"km/km/plan"
)

func writeStep(out *strings.Builder, step *plan.Step) {
	writeHeading(out, step)
	measures := step.Effect.Measures()
	for _, measure := range measures {
		writeSQL(out, measure.Purpose+":", measure.Statement)
	}
	if len(measures) > 0 {
		comment(out, "The step itself:")
	}
	writeAction(out, step.Action)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// writeHeading writes all that comes before a step's SQL.
func writeHeading(out *strings.Builder, step *plan.Step) {
	out.WriteString(stepMark)
	out.WriteString(oneLine(step.Name))
	for _, part := range [...]string{" [", string(step.Phase), ", ", step.Module, ", on ", step.Main().Connection, "]\n"} {
		out.WriteString(part)
	}
	notes := noter{out}
	notes.condition(&step.When)
	notes.note(step.When.Linking && step.Phase == plan.Prepare, "Once every member of the group is staged.")
	notes.note(step.When.Linking && step.Phase == plan.Apply, "Once every member of the group has inserted and updated.")
	notes.reaction(&step.Then)
	notes.effect(&step.Effect)
}

func writeAction(out *strings.Builder, action plan.Action) {
	switch a := action.(type) {
	case plan.Execute:
		if a.Numbers == nil {
			writeSQL(out, "", a.Statement)
			return
		}
		writeSQL(out, "How many numbers to reserve:", *a.Numbers)
		writeSQL(out, "With the first of them:", a.Statement)
	case plan.Set:
		writeSQL(out, "Its columns become binds.", a.Statement)
	case plan.Refresh:
		writeSQL(out, "Gives "+a.Variable+" its value, once in a run.", a.Statement)
	case plan.Transfer:
		writeSQL(out, "Read on "+a.Source.Connection+":", a.Source.Statement)
		writeSQL(out, "For each row:", a.Load)
	case plan.Compare:
		noter{out}.note(a.Decides, "If nothing differs, only the steps that say so are left to run before the commit.")
		noter{out}.note(a.KeepsVanished, "A key that only the target has is a difference too.")
		writeSQL(out, "Read on "+a.Source.Connection+":", a.Source.Statement)
		writeSQL(out, "Compare with:", a.Target)
	case plan.ReadMarks:
		writeSQL(out, "If the marks hold, as stated above, the source's rows and the changed ones:", a.Statement)
	case plan.ReadWatermark:
		writeSQL(out, "Where there is no mark to go by, the next one:", a.Statement)
	case plan.CompareKeys:
		writeSQL(out, "Read on "+a.Source.Connection+":", a.Source.Statement)
		writeSQL(out, "Compare with:", a.Target)
	case plan.Stage:
		writeSQL(out, "For each difference:", a.Statement)
	default:
		writeSQL(out, "", a.Statements()[0])
	}
}

// noter spells what decides whether a step runs, and what follows from it.
type noter struct{ out *strings.Builder }

func (n noter) note(applies bool, text ...string) {
	if applies {
		comment(n.out, text...)
	}
}

func (n noter) condition(when *plan.Condition) {
	n.note(when.Path == plan.Both, "Also if nothing differs.")
	for _, c := range circumstances {
		n.note(when.Only&c.is != 0, c.only.long)
		n.note(when.Never&c.is != 0, c.never.long)
	}
	n.note(when.IfTotal != "", "Only if the ", string(when.IfTotal), " total is above 0.")
	n.note(len(when.IfRows) > 0, `Only if "`, strings.Join(when.IfRows, `" or "`), `" had rows.`)
	n.note(when.UnlessEnforced, "Only if no constraint keeps the key unique.")
	n.note(when.UnlessExists, "Only if the table is missing.")
	n.note(when.IfThere, "Only if this run or a killed one has made the table.")
	n.note(when.UnlessFew != nil, "Not for a handful of rows.")
	n.note(when.UnlessWatched != "", "Only if no trigger or foreign key watches ", when.UnlessWatched, ".")
	n.note(when.InWholeGroup, "Only if no other member of the group could read it.")
}

func (n noter) reaction(then *plan.Reaction) {
	n.note(len(then.Ignore) > 0, "Ignores: ", strings.Join(then.Ignore, ", "))
	n.note(then.Repeat, "Repeats until it changes no row.")
	n.note(then.Refuse != "", "Any row stops the run: ", then.Refuse)
	n.note(then.Warn != "", "Any row warns: ", then.Warn)
}

func (n noter) effect(e *plan.Effect) {
	n.note(e.Counter == plan.WouldDelete, "Stops the run if this is over the delete limit.")
	n.note(e.Counter.IsTotal() && (e.Target == nil || e.Target.Updates && !changesTarget(e)), "Its rows go to the ", string(e.Counter), " total.")
	if changesTarget(e) {
		comment(n.out, "Effect: ", deeds(e), ".")
	}
	n.note(e.Commit != nil, "COMMITS: after a failure from here on, the target is neither wholly old nor wholly new.")
}

func changesTarget(e *plan.Effect) bool { return e.Target != nil && e.Target.Named || e.Loses() }

// deeds says what a step does to the target.
func deeds(e *plan.Effect) string {
	t := e.Target
	var deeds phrases
	add := deeds.add
	add(t.Empties, "empties the scope")
	add(t.Named && t.Inserts, "inserts")
	add(t.Named && t.Updates && !t.Marks, "updates")
	add(t.Marks, "marks rows as deleted")
	add(t.Removes && !t.Empties && t.Named, "removes rows")
	add(t.Removes && !t.Empties && !t.Named, "may remove rows")
	add(len(deeds) == 0, "changes the target")
	add(t.Screened && (t.Removes || t.Marks), "said to keep to the scope")
	return deeds.String()
}
