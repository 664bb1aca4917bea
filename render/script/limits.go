package script

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"km/km/plan"
)

func (s *script) countInto(variable string, query plan.Statement) string {
	return "select (\n" + indent(s.sql(query.SQL).String()) + "\n) into " + variable + " from dual;"
}

func (s *script) countRows() []string {
	inScope := s.countInto(":KM_IN_SCOPE", s.plan.Guard.CountInScope)
	if s.plan.Has(countsSource) {
		return []string{inScope}
	}
	return []string{s.countInto(":KM_READ", s.plan.Guard.CountSource), inScope}
}

// countsSource reports whether a step's query gives the source's rows, which the work table then need not hold.
func countsSource(step *plan.Step) bool {
	_, counts := step.Action.(plan.Count)
	return counts && step.Effect.Reads
}

// refusals spells thresholds in PL/SQL. message gets each one's reason.
func refusals(thresholds []plan.Threshold, rows, whole string, message func(why string) string) []string {
	var statements []string
	for _, t := range thresholds {
		condition := fmt.Sprintf("%s > %.0f", rows, t.Rows)
		if t.Percent > 0 {
			condition += fmt.Sprintf(" and %s * 100 > %v * %s", rows, t.Percent, whole)
		}
		if t.IfSourceIsEmpty {
			condition += " and :KM_READ = 0"
		}
		statements = append(statements, when(condition, raise(limitError, message(t.Why))))
	}
	return statements
}

// deleteLimit holds the rows in n to the limit.
func (s *script) deleteLimit() []string {
	return refusals(s.plan.Guard.OnDeletes(), "n", ":KM_IN_SCOPE", func(why string) string {
		return "'the run would delete ' || n || ' of ' || :KM_IN_SCOPE || ' rows, " + why + "; set max_deletes to allow it'"
	})
}

func (s *script) rejectLimit(replaces bool) []string {
	return refusals(s.plan.Guard.OnRejects(replaces), ":KM_REJECT", ":KM_READ", func(why string) string {
		return ":KM_REJECT || ' rows were rejected, " + why + "; set max_rejects to allow it'"
	})
}

func (s *script) beforeApply() {
	s.line("\n-- Count, and check the limit on rejected rows")
	s.block("", append(s.countRows(), s.rejectLimit(s.plan.Guard.Reload)...)...)
	s.checkChanges()
}

// measures counts around a step as its effect says, and books its rows, which are in n.
func (s *script) measures(step *plan.Step) (before, after []string) {
	e := &step.Effect
	t := cmp.Or(e.Target, &plan.TargetEffect{})
	count := func(variable string, query plan.Statement) string {
		if t.MayBeMissing {
			return s.countIfPresent(variable, query, nil)
		}
		return s.countInto(variable, query)
	}
	outOfScope := raise(limitError, literal(fmt.Sprintf("step %q would delete rows outside the mapping's scope", step.Name)))
	if t.MarkedOutside != nil {
		before = append(before, count("outside", *t.MarkedOutside), when("outside > 0", outOfScope))
	}
	if t.Outside != nil {
		before = append(before, count("outside", *t.Outside))
		after = append(after, count("later", *t.Outside), when("later < outside", outOfScope))
	}
	if t.Total != nil {
		before, after = append(before, count("total", *t.Total)), append(after, count("later", *t.Total))
	}
	return before, append(after, s.booking(e, t)...)
}

// booking adds a step to the totals as a run does.
func (s *script) booking(e *plan.Effect, t *plan.TargetEffect) []string {
	gain, loss := "0", "0"
	if t.Total != nil {
		gain, loss = "greatest(later - total, 0)", "greatest(total - later, 0)"
	}
	inBulk := e.Commit != nil && !e.Commit.Afterwards
	var statements []string
	book := func(bind, amount string) {
		if amount != "0" {
			statements = append(statements, add(bind, amount))
		}
	}
	switch {
	case e.Reads:
		book(":KM_READ", "n")
	case inBulk && t.Total == nil && e.Target != nil:
		loss = ":KM_OUT"
		book(":KM_INSERT", ":KM_IN")
	case e.Counter == plan.Deleted && t.Total == nil:
		loss = "n"
	case e.Counter == plan.Deleted:
		loss = "greatest(n, total - later)"
	case t.Merges() && t.Total != nil:
		book(":KM_INSERT", gain)
		book(":KM_UPDATE", "greatest(n - abs(later - total), 0)")
	case e.Counter.IsTotal():
		book(totalBind(e.Counter), "n")
	default:
		book(":KM_INSERT", gain)
	}
	if book(":KM_DELETE", loss); inBulk || t.Empties {
		book(":KM_REPLACED", loss)
	}
	return statements
}

// loss is what counts against the delete limit, if so many more rows leave in bulk than come.
func (s *script) loss(stillToLose string) string {
	replaced := ":KM_REPLACED"
	if s.plan.Guard.Reload {
		replaced = ":KM_DELETE"
	}
	return fmt.Sprintf(":KM_DELETE - %s + greatest(0, %[1]s - :KM_INSERT%s)", replaced, stillToLose)
}

// checkLoss holds what was really deleted to the limit.
func (s *script) checkLoss() {
	s.line("\n-- Check the limit on deleted rows")
	statements := slices.Concat([]string{"n := " + s.loss("") + ";"}, s.deleteLimit(), s.mayDelete(":KM_DELETE"), s.updateLimit(":KM_UPDATE"))
	if s.exposes {
		statements = []string{handling(statements, s.deferLimit()...)}
	}
	s.block("n number;", statements...)
}

// mayDelete refuses any deletes at all where it cannot be told what they reach. A script
// cannot follow a cascade row by row as km does, so any foreign key that could cause one counts.
func (s *script) mayDelete(rows string) []string {
	p := s.plan
	var statements []string
	if p.Guard.NeedsScope {
		message := literal(p.Guard.WhyScope() + ", so its deletes need a scope")
		statements = append(statements, when(rows+" > 0", raise(limitError, message)))
	}
	if p.Guard.AllowCascade || !p.Has(func(step *plan.Step) bool { return step.Effect.MayCascade() }) {
		return statements
	}
	owner := "sys_context('userenv', 'current_schema')"
	if p.Target.Schema != "" {
		owner = literal(p.Target.Schema)
	}
	return append(statements, strings.Join([]string{
		"select count(*) into n from all_constraints C",
		"  join all_constraints P on P.owner = C.r_owner and P.constraint_name = C.r_constraint_name",
		"where P.owner = " + owner + " and P.table_name = " + literal(p.Target.Table.Table),
		"  and C.status = 'ENABLED' and C.delete_rule <> 'NO ACTION';",
	}, "\n"), when("n > 0 and "+rows+" > 0", raise(limitError, "'the deletes may cascade to other rows; set allow_cascade to allow it'")))
}
