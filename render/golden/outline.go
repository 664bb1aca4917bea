package golden

import (
	"strings"

	"km/km/plan"
)

// Outline is a plan with no SQL.
type Outline struct {
	Name   string `json:"name"`
	Target string `json:"target"`
	LKM    string `json:"lkm"`
	IKM    string `json:"ikm"`
	Group  string `json:"group,omitempty"`
	Header string `json:"-"`
	Steps  []Line `json:"steps"`
	// Turns holds the forks and the commit, by the number of steps before them.
	Turns map[int][]string `json:"-"`
}

// Line is one step of an outline.
type Line struct {
	Name      string     `json:"name"`
	Module    string     `json:"module"`
	Phase     plan.Phase `json:"phase"`
	Path      plan.Path  `json:"path,omitempty"`
	Condition string     `json:"condition,omitempty"`
	Effect    string     `json:"effect,omitempty"`
}

// OutlineOf lists a plan's steps in running order.
func OutlineOf(p *plan.Plan) Outline {
	var header strings.Builder
	writeHeader(&header, p)
	outline := Outline{
		Name: p.Name, Target: p.Label(), LKM: p.LKM, IKM: p.IKM, Group: p.Group,
		Header: header.String(), Steps: []Line{}, Turns: map[int][]string{},
	}
	for _, part := range parts(p) {
		if s := part.step; s != nil {
			outline.Steps = append(outline.Steps, Line{
				Name: oneLine(s.Name), Module: s.Module, Phase: s.Phase, Path: s.When.Path,
				Condition: briefCondition(s), Effect: briefEffect(s),
			})
		} else if part.turn {
			outline.Turns[len(outline.Steps)] = append(outline.Turns[len(outline.Steps)], part.title)
		}
	}
	return outline
}

// phrases gathers those that apply.
type phrases []string

func (p *phrases) add(applies bool, phrase string) {
	if applies {
		*p = append(*p, phrase)
	}
}

func (p phrases) String() string { return strings.Join(p, ", ") }

func briefCondition(step *plan.Step) string {
	var said phrases
	when := &step.When
	said.add(when.Path == plan.Both, "even if nothing differs")
	for _, c := range circumstances {
		said.add(when.Only&c.is != 0, c.only.short)
		said.add(when.Never&c.is != 0, c.never.short)
	}
	said.add(when.IfTotal != "", "after any "+string(when.IfTotal))
	said.add(len(when.IfRows) > 0, `if "`+oneLine(strings.Join(when.IfRows, `" or "`))+`" had rows`)
	said.add(when.UnlessEnforced, "unless the key is enforced")
	said.add(when.UnlessExists, "if it is missing")
	said.add(when.IfThere, "if it is there")
	said.add(when.UnlessFew != nil, "if it has many rows")
	said.add(when.UnlessWatched != "", "if nothing watches "+when.UnlessWatched)
	said.add(when.Linking, "with the whole group")
	return said.String()
}

func briefEffect(step *plan.Step) string {
	var said phrases
	e := &step.Effect
	compare, compares := step.Action.(plan.Compare)
	said.add(step.Review.HoldsSource, "reads the source")
	said.add(compares && compare.Decides, "may find nothing to do")
	if changesTarget(e) {
		said.add(true, deeds(e))
	} else {
		said.add(step.Review.WritesTarget, "may change the target")
		said.add(step.Review.AltersTarget, "DDL on the target")
	}
	said.add(step.Review.Others != nil, "changes "+oneLine(strings.Join(step.Review.Others, " and ")))
	said.add(e.Counter == plan.Rejected, "counts rejects")
	said.add(step.Then.Refuse != "" || e.Counter == plan.WouldDelete, "may stop the run")
	said.add(step.Then.Warn != "", "may warn")
	said.add(step.Then.Repeat, "repeats")
	said.add(e.Commit != nil, "COMMITS")
	return said.String()
}
