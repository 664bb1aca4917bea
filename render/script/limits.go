package script

import (
	"fmt"
	"slices"

	"km/km/plan"
)

func (s *script) countInto(variable, query string) string {
	return "select (\n" + indent(s.sql(query).String()) + "\n) into " + variable + " from dual;"
}

func (s *script) countRows() []string {
	return []string{s.countInto(":KM_READ", s.plan.Guard.CountSource), s.countInto(":KM_IN_SCOPE", s.plan.Guard.CountInScope)}
}

func exceeds(limit plan.Limit, rows, total string) string {
	switch {
	case limit.Percent && limit.Amount == 100:
		return "1 = 0"
	case limit.Percent:
		return fmt.Sprintf("%s * 100 > %v * %s", rows, limit.Amount, total)
	}
	return rows + " > " + limit.String()
}

// deleteLimit is the runner's rule, in PL/SQL.
func (s *script) deleteLimit(deletes string) []string {
	refuse := func(why string) string {
		return raise("'the run would delete ' || " + deletes + " || ' of ' || :KM_IN_SCOPE || ' rows, " + why + "; set max_deletes to allow it'")
	}
	if limit := s.plan.Guard.MaxDeletes; limit.Stated {
		return []string{when(exceeds(limit, deletes, ":KM_IN_SCOPE"), refuse("more than the limit of "+limit.String()))}
	}
	limit := plan.Limit{Stated: true, Percent: true, Amount: plan.FreeDeletePercent}
	return []string{
		when(deletes+" > 0 and :KM_READ = 0", refuse("because the source is empty")),
		when(fmt.Sprintf("%s > %d and %s", deletes, plan.FreeDeletes, exceeds(limit, deletes, ":KM_IN_SCOPE")), refuse("more than the default limit of "+limit.String())),
	}
}

func (s *script) beforeApply() {
	s.line("\n-- Count, and check the limit on rejected rows")
	statements := s.countRows()
	refuse := raise(":KM_REJECT || ' rows were rejected; set max_rejects to allow it'")
	if g := s.plan.Guard; g.MaxRejects.Stated {
		statements = append(statements, when(exceeds(g.MaxRejects, ":KM_REJECT", ":KM_READ"), refuse))
	} else if g.FullReload {
		statements = append(statements, when(":KM_REJECT > 0", refuse))
	}
	s.block("", statements...)
}

// measures counts around a step whose own count does not tell what it removed, or from where.
func (s *script) measures(step *plan.Step) (before, after []string) {
	g := s.plan.Guard
	if step.Loss == plan.HiddenLoss {
		before = append(before, s.countInto("total", g.CountAll))
		after = append(after, s.countInto("later", g.CountAll), ":KM_DELETE := :KM_DELETE + greatest(total - later, 0);")
	}
	if step.Loss != plan.NoLoss && !step.Builtin && g.CountOutside != "" {
		before = append(before, s.countInto("outside", g.CountOutside))
		after = append(after, s.countInto("later", g.CountOutside), when("later < outside", raise("'the step deletes rows outside the scope'")))
	}
	return before, after
}

// checkLoss holds what was really deleted to the limit. It cannot follow a
// cascade row by row as km does, so any foreign key that could cause one stops a delete.
func (s *script) checkLoss() {
	p := s.plan
	s.line("\n-- Check the limit on deleted rows")
	statements := []string{"n := :KM_DELETE;"}
	if p.Guard.FullReload {
		statements[0] = "n := :KM_DELETE - :KM_INSERT;"
	}
	statements = append(statements, s.deleteLimit("n")...)
	if p.Guard.NeedsScope {
		statements = append(statements, when(":KM_DELETE > 0", raise("'the mapping has a filter and deletes, so it needs a scope'")))
	}
	if !p.Guard.AllowCascade && slices.ContainsFunc(p.Steps, func(step plan.Step) bool { return step.Loss != plan.NoLoss }) {
		owner := "sys_context('userenv', 'current_schema')"
		if p.Target.Schema != "" {
			owner = literal(p.Target.Schema)
		}
		statements = append(statements,
			"select count(*) into n from all_constraints C",
			"  join all_constraints P on P.owner = C.r_owner and P.constraint_name = C.r_constraint_name",
			"where P.owner = "+owner+" and P.table_name = "+literal(p.Target.Table.Table),
			"  and C.status = 'ENABLED' and C.delete_rule <> 'NO ACTION';",
			when("n > 0 and :KM_DELETE > 0", raise("'the deletes may have cascaded to other rows; set allow_cascade to allow it'")))
	}
	s.block("n number;", statements...)
}
