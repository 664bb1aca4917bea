package resolve

import (
	"regexp"
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km/dialect"
	"km/km/plan"
	"km/km/schema"
)

// These are the words of PostgreSQL that give the same for the same row, under the settings that km makes. Any other may not.
var (
	rowFunctions = strings.Fields(`abs ascii bit_length btrim cardinality cbrt ceil ceiling char_length character_length chr concat
		concat_ws date_part date_trunc decode div encode exp floor initcap jsonb_array_length jsonb_extract_path_text jsonb_typeof
		left length ln log lower lpad ltrim make_date md5 mod octet_length power regexp_replace repeat replace reverse right round
		rpad rtrim sha256 sign split_part sqrt starts_with strpos substr to_char to_hex translate trunc upper
		extract overlay position substring trim`)
	rowSyntax = strings.Fields(`and or not is null true false case when then else end in between like ilike similar to escape distinct from
		for as cast coalesce nullif greatest least array any all both leading trailing placing at time zone interval
		year month day hour minute second quarter week dow doy epoch
		smallint integer int int2 int4 int8 bigint numeric decimal real double precision float4 float8 boolean bool
		text varchar char character varying bpchar uuid bytea json jsonb with without`)
	timeTypes = []string{"date", "timestamp", "timestamptz", "time", "timetz"}
	// PostgreSQL reads these as times.
	relativeTime = regexp.MustCompile(`(?i)\b(now|today|tomorrow|yesterday)\b`)
)

// Calls is what some SQL does with a row.
type Calls struct {
	Computes  bool // more than pick columns
	Functions []string
}

// RowCalls reads SQL about one row of a table. It returns the first word, if any, that may depend on anything else.
func (m *Mapping) RowCalls(table *schema.Table, alias string, texts []string) (calls Calls, outside string) {
	for _, text := range texts {
		tokens, err := sqlscan.Scan(m.Dialect, text)
		if err != nil {
			return calls, text
		}
		if word := m.readRowText(expression{tokens: tokens}.code(), table, alias, &calls); word != "" {
			return calls, word
		}
	}
	slices.Sort(calls.Functions)
	calls.Functions = slices.Compact(calls.Functions)
	return calls, ""
}

func (m *Mapping) readRowText(code []sqlscan.Token, table *schema.Table, alias string, calls *Calls) (outside string) {
	var readsText bool
	var castsToTime string
	for i, t := range code {
		next, word := expression{tokens: code}.neighbour(i, 1), strings.ToLower(t.Text)
		isColumn := t.IsName() && !next.Is("(") && table.Column(t.Name()) != nil &&
			(t.Kind == sqlscan.QuotedName || !m.Dialect.IsReserved(t.Text))
		calls.Computes = calls.Computes || !isColumn && !next.Is(".") && !t.Is(".")
		isType := i > 0 && (code[i-1].Is("::") || code[i-1].Is("as"))
		switch {
		case t.Kind == sqlscan.Bind || t.Kind == sqlscan.Paste:
			if variable := m.Project.Variables.Get(t.Name()); variable == nil || relativeTime.MatchString(variable.Default.Value) {
				return t.Text
			}
		case t.Kind == sqlscan.String || t.Kind == sqlscan.RawString:
			if relativeTime.MatchString(t.Text) || slices.ContainsFunc(sqlscan.Pastes(code[i:i+1]), m.variesByRun) {
				return t.Text
			}
		case !t.IsName(), next.Is(".") && strings.EqualFold(t.Text, alias):
		case isType && slices.Contains(timeTypes, word):
			castsToTime = t.Text
		case isColumn && !isType && !next.Is("."):
			readsText = readsText || slices.Contains([]dialect.Kind{dialect.Text, dialect.JSON, dialect.Other}, table.Column(t.Name()).Type.Kind)
		case i > 0 && code[i-1].Is("."):
			return t.Text
		case next.Is("(") && slices.Contains(rowFunctions, word):
			calls.Functions = append(calls.Functions, word)
		case !slices.Contains(rowSyntax, word) && !slices.Contains(timeTypes, word), next.Is("(") && slices.Contains(timeTypes, word):
			return t.Text
		}
	}
	if readsText { // which may say today
		return castsToTime
	}
	return ""
}

func (m *Mapping) variesByRun(name string) bool {
	variable := m.Project.Variables.Get(name)
	return plan.IsRunValue(strings.ToUpper(name)) || variable == nil && m.Project.HasValue(name) ||
		variable != nil && relativeTime.MatchString(variable.Default.Value)
}
