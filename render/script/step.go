package script

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"km/internal/base/sqlscan"
	"km/km/dialect"
	"km/km/plan"
)

func (s *script) phase(phase plan.Phase, path plan.Path) {
	for step := range s.plan.Each(phase, path) {
		if !isScripted(step) {
			continue
		}
		commit := step.Effect.Commit
		if s.plan.Target == nil { // a procedure has no limits to check first
			commit = nil
		}
		if commit != nil && !commit.Afterwards {
			s.beforeCommit(step)
		}
		s.line("\n-- %s (%s)", oneLine(step.Name), step.Phase)
		if s.step(step); commit != nil && commit.Afterwards {
			s.beforeCommit(step)
		}
		if commit == nil && step.Effect.Commit != nil {
			s.line("commit;")
		}
		s.exposes = s.exposes || commit != nil
	}
}

// isScripted is false of the steps that need what only km knows. A script reads every row, and relies on no constraint of the source.
func isScripted(step *plan.Step) bool {
	_, surveys := step.Action.(plan.ReadWatermark)
	return !surveys && step.When.Fits(0) && step.When.Path != plan.Direct && step.Phase != plan.Failure
}

func totalBind(counter plan.Counter) string { return ":KM_" + strings.ToUpper(string(counter)) }

func add(bind, amount string) string { return bind + " := " + bind + " + " + amount + ";" }

// The numbers of the errors that a script raises: for a limit, and for a step's own refuse.
const (
	limitError  = "-20001"
	refuseError = "-20002"
)

func raise(code, message string) string {
	return "raise_application_error(" + code + ", " + message + ");"
}

func when(condition string, statements ...string) string {
	return "if " + condition + " then\n" + indent(statements...) + "\nend if;"
}

// step writes a statement as it is, or in a block where its rows or errors matter.
func (s *script) step(step *plan.Step) {
	statement := s.sql(step.Main().SQL)
	before, after := s.measures(step)
	after = append(after, s.consequences(step)...)
	_, refreshes := step.Action.(plan.Refresh)
	if len(after) == 0 && len(step.Then.Ignore) == 0 && s.condition(step) == "" && !step.Then.Repeat && !refreshes {
		s.statement(statement)
		return
	}
	body := s.embedded(step, statement)
	if step.Then.Repeat {
		body = []string{"loop\n" + indent(statement.String()+";", "exit when sql%rowcount = 0;", "n := n + sql%rowcount;") + "\nend loop;"}
	}
	body = s.withholding(step, slices.Concat(before, ignoring(step.Then.Ignore, body...), after))
	if condition := s.condition(step); condition != "" {
		body = []string{when(condition, body...)}
	}
	declarations := "n number := 0;"
	if len(before) > 0 {
		declarations += " total number; outside number; later number;"
	}
	s.block(declarations, body...)
}

func (s *script) condition(step *plan.Step) string {
	if total := step.When.IfTotal; total != "" {
		return totalBind(total) + " > 0"
	}
	return s.hadRows(step.When.IfRows)
}

func (s *script) hadRows(steps []string) string {
	var hadRows []string
	for _, name := range steps {
		hadRows = append(hadRows, ":"+s.rowBinds[name]+" > 0")
	}
	return strings.Join(hadRows, " or ")
}

// embedded spells a statement for PL/SQL, and leaves its rows in n.
func (s *script) embedded(step *plan.Step, statement *sqlscan.Statement) []string {
	sql := statement.String()
	switch action := step.Action.(type) {
	case plan.Refresh:
		const refresh = "select coalesce(to_char((\n%s\n)), to_char(:%s)) into :%[2]s from dual;"
		return []string{fmt.Sprintf(refresh, indent(sql), bindName(action.Variable))}
	case plan.Count:
		return []string{s.countInto("n", action.Statement)}
	}
	switch {
	case statement.Kind == sqlscan.Query:
		return []string{"select count(*) into n from (\n" + indent(sql) + "\n);"}
	case statement.Kind.IsDML() && (len(step.Then.Ignore) == 0 || len(statement.Binds()) > 0):
		return []string{sql + ";", "n := sql%rowcount;"}
	case statement.Procedural && statement.Kind != sqlscan.DDL:
		return []string{sql}
	}
	return []string{"execute immediate " + dialect.Oracle.Dynamic(sql) + ";", "n := sql%rowcount;"}
}

func (s *script) consequences(step *plan.Step) []string {
	var statements []string
	if bind := s.rowBinds[step.Name]; bind != "" {
		statements = append(statements, ":"+bind+" := n;")
	}
	if countsSource(step) {
		statements = append(statements, add(":KM_READ", "n"))
	}
	if step.Effect.Counter == plan.WouldDelete {
		statements = slices.Concat(statements, s.countRows(), s.deleteLimit())
	}
	if step.Then.Refuse != "" {
		statements = append(statements, when("n > 0", raise(refuseError, literal(step.Then.Refuse))))
	}
	if step.Then.Warn != "" {
		statements = append(statements, when("n > 0", "dbms_output.put_line("+literal(step.Then.Warn)+");"))
	}
	return statements
}

// ignoring passes over some errors of the statements.
func ignoring(ignore []string, statements ...string) []string {
	var codes []string
	for _, ignored := range ignore {
		if number, isCode := strings.CutPrefix(strings.ToUpper(ignored), "ORA-"); isCode {
			codes = append(codes, "-"+strings.TrimLeft(number, "0"))
		}
		for _, code := range dialect.Oracle.ErrorCodes(ignored) {
			codes = append(codes, strconv.Itoa(-code))
		}
	}
	if codes == nil {
		return statements
	}
	return []string{handling(statements, when("sqlcode not in ("+strings.Join(codes, ", ")+")", "raise;"))}
}

func handling(statements []string, handler ...string) string {
	return "begin\n" + indent(statements...) + "\nexception when others then\n" + indent(handler...) + "\nend;"
}
