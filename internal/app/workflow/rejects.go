package workflow

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"km/km"
	"km/km/plan"
	"km/km/schema"
	"km/render"
	"km/runner"
	"km/runner/driver"
)

// Rejects is what a mapping has in its error table.
type Rejects struct {
	Mapping string      `json:"name"`
	Table   string      `json:"table"`
	Rules   []RuleCount `json:"rules"`

	runner   *runner.Runner
	renderer *render.Renderer
	mapping  *km.Mapping
	queries  render.ErrorQueries
}

// RuleCount is how many rows broke one rule.
type RuleCount struct {
	Rule    string `json:"rule"`
	Type    string `json:"type"`
	Message string `json:"message"`
	Rows    int64  `json:"rows"`
}

// FindRejects counts the rejected rows of the selected mappings by rule.
func FindRejects(ctx context.Context, r *runner.Runner, project *km.Project, selection Selection) ([]*Rejects, error) {
	live := newLive(r, project)
	mappings, err := live.selectMappings(ctx, selection, false)
	if err != nil {
		return nil, err
	}
	var all []*Rejects
	for _, m := range km.WithTargets(mappings) {
		queries, err := live.renderer.ErrorQueries(m, nil)
		if err != nil {
			for _, ref := range refsOf(m) {
				if unreachable := live.errs[ref.Connection]; unreachable != nil {
					return nil, unreachable
				}
			}
			return nil, err
		}
		found := &Rejects{Mapping: m.Name, Table: queries.Plan.Work.Errors.String(), Rules: []RuleCount{}, queries: queries}
		found.runner, found.renderer, found.mapping = r, live.renderer, m
		err = r.EachRow(ctx, queries.Plan.OwnConnection(), queries.ByRule, func(_ []string, row []*string) error {
			rows, err := strconv.ParseInt(*row[3], 10, 64)
			found.Rules = append(found.Rules, RuleCount{orEmpty(row[0]), orEmpty(row[1]), orEmpty(row[2]), rows})
			return err
		})
		if err != nil && driver.KindOf(err) != driver.NotFound {
			return nil, err
		}
		all = append(all, found)
	}
	return all, nil
}

// Drop gives the rejected rows up, and returns how many errors that deleted.
func (r *Rejects) Drop(ctx context.Context) (int64, error) {
	if len(r.Rules) == 0 {
		return 0, nil
	}
	return r.runner.DropRejects(ctx, r.queries.Plan, r.queries.Drop, r.queries.DropCounts)
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

// EachRow passes on the rejected rows, up to limit unless that is 0.
func (r *Rejects) EachRow(ctx context.Context, limit int, visit func(columns []string, row []*string) error) error {
	if len(r.Rules) == 0 {
		return nil
	}
	query, err := r.rowsQuery(ctx)
	if err != nil {
		return err
	}
	seen := 0
	return r.runner.EachRow(ctx, r.queries.Plan.OwnConnection(), query, func(columns []string, row []*string) error {
		if seen++; limit > 0 && seen > limit {
			return runner.ErrEnough
		}
		return visit(errorRow(columns, row))
	})
}

// rowsQuery goes by the error table's own columns, since the target's may have changed since the last run.
func (r *Rejects) rowsQuery(ctx context.Context) (string, error) {
	p := r.queries.Plan
	found, err := r.runner.Describe(ctx, p.OwnConnection(), false, []schema.Name{p.Work.Errors})
	if err != nil || len(found.Tables) == 0 {
		return r.queries.Rows, err
	}
	queries, err := r.renderer.ErrorQueries(r.mapping, found.Tables[0].Columns)
	return queries.Rows, err
}

func errorRows(raw *runner.Rows) *runner.Rows {
	rows := &runner.Rows{Rows: make([][]*string, len(raw.Rows))}
	for i, row := range raw.Rows {
		rows.Columns, rows.Rows[i] = errorRow(raw.Columns, row)
	}
	return rows
}

// errorRow rearranges a row of an error table for people: the rule and the
// reason, the row's own values, then the text of any value that did not fit.
func errorRow(columns []string, row []*string) (names []string, values []*string) {
	pick := func(column, name string) {
		if i := slices.IndexFunc(columns, func(c string) bool { return strings.EqualFold(c, column) }); i >= 0 {
			names, values = append(names, name), append(values, row[i])
		}
	}
	pick("ODI_CONS_NAME", "rule")
	pick("ODI_ERR_MESS", "reason")
	for i, column := range columns {
		if !plan.IsOwnColumn(column) {
			names, values = append(names, column), append(values, row[i])
		}
	}
	pick(plan.ValueColumn, "original_text")
	return names, values
}
