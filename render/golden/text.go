package golden

import (
	"fmt"
	"strings"

	"km/km/plan"
)

// stepMark starts the heading of a step.
const stepMark = "-- == "

// Text spells a plan as SQL under headings. It holds no run id, clock value or secret.
func Text(p *plan.Plan) string {
	var out strings.Builder
	size := 1024
	for i := range p.Steps {
		size += len(p.Steps[i].SQL) + len(p.Steps[i].SourceSQL) + len(p.Steps[i].TargetSQL) + 128
	}
	out.Grow(size)
	writeHeader(&out, p)
	for i := range p.Steps {
		out.WriteByte('\n')
		writeStep(&out, &p.Steps[i])
	}
	return out.String()
}

// StepText spells one step.
func StepText(step *plan.Step) string {
	var out strings.Builder
	writeStep(&out, step)
	return out.String()
}

// comment writes text that may hold line breaks so that all of it stays a comment.
func comment(out *strings.Builder, parts ...string) {
	const width = 78
	column := 0
	for word := range strings.FieldsSeq(strings.Join(parts, "")) {
		switch {
		case column == 0:
			out.WriteString("--")
			column = 2
		case column+len(word) > width:
			out.WriteString("\n--  ")
			column = 4
		}
		out.WriteByte(' ')
		out.WriteString(word)
		column += 1 + len(word)
	}
	out.WriteByte('\n')
}

func writeHeader(out *strings.Builder, p *plan.Plan) {
	comment(out, "Mapping ", p.Name, " loads ", p.Target.Label, " (", string(p.Home().Dialect), ")")
	comment(out, "LKM ", p.LKM, ": ", p.LKMReason)
	comment(out, "IKM ", p.IKM)
	if p.Group != "" {
		comment(out, "Shares one transaction with the mappings of group ", p.Group)
	}
	if g := p.Guard; g.MaxDeletes.Stated {
		comment(out, "max_deletes: ", g.MaxDeletes.String())
	}
	if g := p.Guard; g.MaxRejects.Stated {
		comment(out, "max_rejects: ", g.MaxRejects.String())
	}
	if p.Guard.AllowCascade {
		comment(out, "allow_cascade: deletes may reach rows of other tables")
	}
	for _, s := range p.Sequences {
		how := s.Draw + s.Advance
		if s.Stored != "" {
			how = fmt.Sprintf("%s in KM_SEQUENCES, from %d", s.Stored, s.Start)
		}
		if s.Draw == "" {
			how += fmt.Sprintf(", in steps of %d", s.Increment)
		}
		comment(out, "Sequence ", s.Name, " on ", s.Connection, ": ", how)
	}
}

func writeStep(out *strings.Builder, step *plan.Step) {
	out.WriteString(stepMark)
	out.WriteString(strings.Join(strings.Fields(step.Name), " "))
	for _, part := range [...]string{" [", string(step.Phase), ", ", step.Module, ", on ", step.Connection, "]\n"} {
		out.WriteString(part)
	}
	for _, note := range notes(step) {
		comment(out, note)
	}
	statement := func(label, sql string) {
		if sql == "" {
			return
		}
		if label != "" {
			comment(out, label)
		}
		out.WriteString(sql)
		if strings.HasSuffix(sql, ";") {
			out.WriteString("\n/\n")
		} else {
			out.WriteString(";\n")
		}
	}
	statement("How many numbers to reserve:", step.CountSQL)
	switch {
	case step.SQL == "":
		statement("", step.SourceSQL)
	case step.TargetSQL != "":
		statement("Read on "+step.SourceConnection+":", step.SourceSQL)
		statement("Compare with:", step.TargetSQL)
		statement(map[bool]string{true: "For each row that differs, and each key that vanished:", false: "For each row that differs:"}[step.KeepsVanished], step.SQL)
	case step.SourceSQL != "":
		statement("Read on "+step.SourceConnection+":", step.SourceSQL)
		statement("For each row:", step.SQL)
	case step.CountSQL != "":
		statement("With the first of them:", step.SQL)
	default:
		statement("", step.SQL)
	}
}

// notes spells what decides whether a step runs, and what follows from its rows.
func notes(step *plan.Step) []string {
	var notes []string
	note := func(applies bool, text ...string) {
		if applies {
			notes = append(notes, strings.Join(text, ""))
		}
	}
	isTotal := plan.Counter(step.IfRows).IsTotal()
	note(step.Path == plan.Direct && step.Phase != plan.Apply, "Only if the target is empty.")
	note(step.Path == plan.Direct && step.Phase == plan.Apply, "Only if the target is empty, in place of the work tables and the other apply steps. "+
		"The first bad row rolls it back, and they run after all.")
	note(step.LooksAhead, "Both sides are read before any work table is made. If nothing differs, only the steps of the error table run.")
	note(isTotal, "Only if the ", step.IfRows, " total is above 0.")
	note(step.IfRows != "" && !isTotal, `Only if "`, step.IfRows, `" had rows.`)
	note(step.UnlessEnforced, "Only if no constraint keeps the key unique.")
	note(len(step.Ignore) > 0, "Ignores: ", strings.Join(step.Ignore, ", "))
	note(step.Repeat, "Repeats until it changes no row.")
	note(step.Commits, "COMMITS: after a failure from here on, the target is neither wholly old nor wholly new.")
	note(step.Sets, "Its columns become binds.")
	note(step.Refreshes != "", "Gives ", step.Refreshes, " its value, once in a run.")
	note(step.Counter == plan.Doomed, "Stops the run if this is over the delete limit.")
	note(step.Counter == plan.Deleted && step.Loss != plan.PlainLoss, "Its rows count as deleted.")
	note(step.Refuse != "", "Any row stops the run: ", step.Refuse)
	note(step.Warn != "", "Any row warns: ", step.Warn)
	return notes
}
