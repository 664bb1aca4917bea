package golden

import (
	"cmp"
	"fmt"
	"strings"

	"km/km/plan"
)

// stepMark starts the heading of a step, and partMark that of what km does between steps.
const (
	stepMark = "-- == "
	partMark = "-- #### "
)

// Text spells a whole plan as SQL under headings, in running order. It holds no run id, clock value or secret.
func Text(p *plan.Plan) string {
	var out strings.Builder
	out.Grow(16 << 10)
	writeHeader(&out, p)
	for _, part := range parts(p) {
		out.WriteByte('\n')
		part.write(&out)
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
	if p.Procedure != nil {
		comment(out, "Procedure ", p.Name, " runs on ", p.Connection, " (", string(p.OwnConnection().Dialect), ")")
	} else {
		comment(out, "Mapping ", p.Name, " loads ", p.Target.Label, " (", string(p.OwnConnection().Dialect), ")")
		comment(out, "LKM ", p.LKM, ": ", p.LKMReason)
		comment(out, "IKM ", p.IKM)
	}
	if p.Evolve != nil {
		comment(out, "evolve: first adds and widens the target's columns, where they are not yet as in the work tables")
	}
	writeReading(out, p)
	if p.Group != "" {
		comment(out, "Shares one transaction with the mappings of group ", p.Group)
	}
	if p.Late {
		comment(out, "Is staged inside that transaction, when the members before it have inserted and updated")
	}
	if p.Defers {
		comment(out, "Defers the constraints of that transaction, for a circle of foreign keys")
	}
	if p.Settings != "" {
		comment(out, "Its expressions and options have the mark ", p.Settings)
	}
	if p.Scope != "" {
		comment(out, "scope: ", p.Scope)
	}
	if g := p.Guard; g.MaxDeletes.Stated {
		comment(out, "max_deletes: ", g.MaxDeletes.String())
	}
	if g := p.Guard; g.MaxUpdates.Stated {
		comment(out, "max_updates: ", g.MaxUpdates.String())
	}
	if g := p.Guard; g.MaxRejects.Stated {
		comment(out, "max_rejects: ", g.MaxRejects.String())
	}
	if p.Guard.AllowCascade {
		comment(out, "allow_cascade: deletes may reach rows of other tables")
	}
	for _, s := range p.Sequences {
		how := s.Draw.SQL
		switch {
		case s.Stored != "":
			how = fmt.Sprintf("%s in KM_SEQUENCES, from %d, in steps of %d", s.Stored, s.Start, s.Increment)
		case how == "":
			how = fmt.Sprintf("%s; %s; in steps of %d", s.Advance.SQL, s.Read.SQL, s.Increment)
		}
		comment(out, "Sequence ", s.Name, " on ", s.Connection, ": ", how)
	}
}

func writeReading(out *strings.Builder, p *plan.Plan) {
	switch w := p.Watermark; {
	case p.Marks != nil:
		comment(out, "Reads only the rows written since the last run, while its marks hold")
	case w != nil && w.Once:
		comment(out, "watermark: ", w.Column, "; each row is read once")
	case w != nil:
		comment(out, "watermark: ", w.Column, ", with an overlap of ", cmp.Or(w.Overlap.String(), "0"))
	case p.WhyWhole != "":
		comment(out, "Reads all rows: ", p.WhyWhole)
	}
}

func writeSQL(out *strings.Builder, label string, statement plan.Statement) {
	if statement.SQL == "" {
		return
	}
	if label != "" {
		comment(out, label)
	}
	out.WriteString(statement.SQL)
	if strings.HasSuffix(statement.SQL, ";") {
		out.WriteString("\n/\n")
	} else {
		out.WriteString(";\n")
	}
}
