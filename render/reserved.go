package render

import (
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km/plan"
	"km/km/schema"
	"km/render/internal/helper"
)

// reservedColumns is what the steps do with the columns that km adds to a row. Naming
// such a column is how a module takes part, so a replaced step cannot leave a stale claim behind.
type reservedColumns struct {
	misfitsRejected bool // each row with a KM_REASON reaches the error table
}

func (b *builder) noteReservedColumns(scope helper.Scope, s *step) {
	parsed := s.parsed
	if b.Comparing && scope.Load == nil && !b.earlier.WantsVanished && parsed.Mentions(plan.VanishedColumn) {
		// getFrom mentions the mark only to leave those keys out.
		sql := parsed.String()
		wanted := strings.Count(strings.ToUpper(sql), plan.VanishedColumn) > strings.Count(sql, helper.NotVanished)
		b.earlier.WantsVanished = wanted
	}
	passesMisfits := parsed.Kind == sqlscan.Insert && parsed.Mentions(plan.ReasonColumn)
	switch table := parsed.Table; {
	case scope.Load != nil && parsed.Kind == sqlscan.Insert && table.MayBe(b.Loads[0].Table):
		b.earlier.LoadHasMisfits = passesMisfits
	case scope.Load != nil && scope.Load.MayMisfit && passesMisfits && table.MayBe(scope.Load.Table):
		if !slices.Contains(b.earlier.CopiesWithMisfits, scope.Load) {
			b.earlier.CopiesWithMisfits = append(slices.Clip(b.earlier.CopiesWithMisfits), scope.Load)
		}
	case scope.Module == b.IKM && table.MayBe(b.Work.Flow):
		b.earlier.FlowHasFlags = b.earlier.FlowHasFlags || s.Effect.Creates == table && parsed.Mentions("IND_UPDATE")
		b.earlier.FlowHasMisfits = b.earlier.FlowHasMisfits || passesMisfits
	case passesMisfits && table.MayBe(b.Work.Errors) && !scope.Static && scope.Rule == nil:
		// The other checks pass the reason on too, but only one that selects by it rejects every such row.
		b.reserved.misfitsRejected = b.reserved.misfitsRejected || b.earlier.LoadHasMisfits
	}
}

// errorColumns lists what an error table needs to have in order to take today's rows.
func (b *builder) errorColumns(create *sqlscan.Statement) []schema.Column {
	columns := make([]schema.Column, 0, len(b.AllColumns)+16)
	for _, c := range b.AllColumns {
		columns = append(columns, schema.Column{Name: c.Name, Type: c.Type.Storable()})
	}
	for _, t := range create.Tokens {
		if t.Kind == sqlscan.Word && plan.IsOwnColumn(t.Text) {
			columns = append(columns, schema.Column{Name: b.Dialect.Fold(t.Text)})
		}
	}
	return columns
}

// checkExtras makes sure that the source's values reach the expressions that read them on the target.
func (b *builder) checkExtras(integrating []step) {
	for _, c := range b.Extras() {
		fills := func(s step) bool {
			return s.parsed != nil && s.parsed.Kind == sqlscan.Insert && s.parsed.Table.MayBe(b.Work.Flow)
		}
		stages := func(s step) bool { return fills(s) && s.parsed.Names(c.Name) }
		switch {
		case b.Recycles:
			b.problems.Addf(b.Written.Pos, "an expression on the target reads a source column that is not loaded, "+
				"and the error table does not keep that for RECYCLE_ERRORS")
		case slices.ContainsFunc(integrating, fills) && !slices.ContainsFunc(integrating, stages):
			b.problems.Addf(b.Written.Pos, "an expression on the target reads a source column that is not loaded, "+
				"so %s has to bring the EXTRA columns into its flow table; or say execute_on: staging", b.IKM.Name)
		}
	}
}

// passesOnMisfits reports whether a step fills a copy for a join, whose reasons the join's rows take over.
func (b *builder) passesOnMisfits(s *step, steps []step) bool {
	load := s.scope.Load
	return slices.Contains(b.earlier.CopiesWithMisfits, load) && load.Table.Among(s.Effect.Writes) &&
		slices.ContainsFunc(steps, func(join step) bool {
			return join.scope.Load == b.Loads[0] && slices.ContainsFunc(join.Action.Statements(), func(sent plan.Statement) bool {
				return strings.Contains(sent.SQL, load.Alias()+"."+plan.ReasonColumn)
			})
		})
}
