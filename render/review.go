package render

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/plan"
)

// noteForReview says why a reader has to look at a step with these statements. Its effect has been read.
func (b *builder) noteForReview(s *step, statements ...statement) {
	isMappingsCheck := s.scope.Rule != nil && s.scope.Rule.Kind == "CONDITION"
	s.Review = plan.Review{
		FromProject:  !s.written.Pos.Embedded() || isMappingsCheck,
		WritesTarget: s.Effect.Target != nil && !b.Standalone,
		AltersTarget: s.parsed != nil && b.Target.Name.Among(s.Effect.Objects) && altersTables(s.parsed),
	}
	for _, sent := range statements {
		for _, table := range written(sent.parsed) {
			if isTarget := sent.besideTarget && table.MayBe(b.Target.Name); !isTarget && !plan.IsOwnTable(table.Table) {
				s.Review.Others, s.Review.InBulk = append(s.Review.Others, table.String()), !sent.parsed.Kind.IsDML()
			}
		}
		s.asked |= sent.included.Asked
		s.Review.HoldsSource = s.Review.HoldsSource || sent.included.SourceQuery
		s.Review.FromProject = s.Review.FromProject || sent.included.FromProject
	}
}

// noteSourceForReview spares a reader the comparison that the database makes around the source query.
func (b *builder) noteSourceForReview(loading []step) {
	for i := range loading {
		if review := &loading[i].Review; review.HoldsSource && !review.FromProject && loading[i].scope.Load == b.Loads[0] {
			review.Source = b.sourceQuery(b.inLoad(""), "source query").SQL
		}
	}
}

func altersTables(parsed *sqlscan.Statement) bool {
	return parsed.Kind == sqlscan.DDL || parsed.Kind == sqlscan.Truncate || parsed.Kind == sqlscan.Block && parsed.OnlyDDL()
}

// settingsMark is equal for mappings in which the same expressions, rules and options are written, and empty where none is.
func settingsMark(m *km.Mapping) string {
	said := slices.Concat(km.Strings(m.Key), km.Strings(m.GroupBy), []string{m.Filter.Value, m.Scope.Value, m.Having.Value, m.Dedupe.Value})
	for _, source := range m.Sources {
		said = append(said, source.Value.Query.Value, source.Value.Join, source.Value.On.Value)
	}
	for _, column := range m.Columns {
		rule := column.Value
		flags, _ := json.Marshal([]*bool{rule.Insert, rule.Update, rule.Compare, &rule.Skip}) // it cannot fail
		said = append(said, fmt.Sprint(column.Name, rule.Expr, rule.ExecuteOn, rule.Flags, rule.Type, rule.SCD, string(flags)))
	}
	for _, check := range m.Checks {
		said = append(said, check.Name, check.Value.Value)
	}
	for _, option := range m.Options {
		said = append(said, option.Name, option.Value.Value)
	}
	words := strings.Fields(strings.Join(said, " "))
	if len(words) == 0 {
		return ""
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(words, " "))))
}
