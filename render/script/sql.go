package script

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"km/internal/base/sqlscan"
	"km/km/dialect"
	"km/km/plan"
)

// literal spells text with no line break in it, since SQL*Plus reads lines before it reads SQL.
func literal(text string) string {
	spelled := dialect.Oracle.Literal(text)
	if !strings.ContainsAny(text, "\r\n") {
		return spelled
	}
	return "(" + strings.NewReplacer("\n", "' || chr(10) || '", "\r", "' || chr(13) || '").Replace(spelled) + ")"
}

// sql readies a statement for SQL*Plus, which has no bind for a time and pastes nothing.
func (s *script) sql(text string) *sqlscan.Statement {
	tokens, err := sqlscan.Scan(dialect.Oracle, text)
	s.err = cmp.Or(s.err, err)
	var out strings.Builder
	for _, t := range tokens {
		pasted := sqlscan.Pastes([]sqlscan.Token{t})
		isOnlyPaste := len(pasted) == 1 && slices.Contains([]string{"#" + pasted[0], "#{" + pasted[0] + "}"}, strings.Trim(t.Text, "'"))
		switch {
		case t.Kind == sqlscan.Comment && !strings.HasPrefix(t.Text, "/*+"):
			out.WriteByte(' ')
		case t.Kind == sqlscan.Bind && t.Name() == plan.RunTime:
			out.WriteString("to_timestamp_tz(" + t.Text + ", " + timeFormat + ")")
		case t.Kind == sqlscan.Bind:
			out.WriteString(":" + bindName(t.Name()))
		case isOnlyPaste && plan.TotalNamed(pasted[0]) != "":
			out.WriteString(totalBind(plan.TotalNamed(pasted[0])))
		case isOnlyPaste && s.texts[pasted[0]]:
			out.WriteString(":" + bindName(pasted[0]))
		case slices.ContainsFunc(pasted, func(name string) bool {
			return s.texts[name] || plan.IsRunValue(name) || strings.HasSuffix(name, plan.NextValue)
		}):
			s.err = cmp.Or(s.err, fmt.Errorf("%s pastes a value that is known only at run time; bind it instead", t.Text))
		case t.Kind == sqlscan.String:
			out.WriteString(literal(strings.ReplaceAll(t.Text[1:len(t.Text)-1], "''", "'")))
		case t.Kind != sqlscan.Space && strings.ContainsAny(t.Text, "\r\n"):
			s.err = cmp.Or(s.err, fmt.Errorf("%.30q spans lines, and SQL*Plus could take one of them for a command", t.Text))
		default:
			out.WriteString(t.Text)
		}
	}
	statement, err := sqlscan.Parse(dialect.Oracle, out.String())
	if s.err = cmp.Or(s.err, err); err != nil {
		return &sqlscan.Statement{}
	}
	s.err = cmp.Or(s.err, misreadLine(statement.String()))
	return statement
}

func (s *script) statement(statement *sqlscan.Statement) {
	if statement.Procedural {
		s.line("%s\n/", statement)
	} else {
		s.line("%s;", statement)
	}
}
