// Package script turns a plan into a script that a DBA can run in SQL*Plus or SQLcl.
package script

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"km/km/dialect"
	"km/km/plan"
)

// Write returns the script for a plan, or says why the plan needs km to run it.
func Write(p *plan.Plan) (string, error) {
	if err := refusal(p); err != nil {
		return "", fmt.Errorf("mapping %s cannot be a script: %w", p.Name, err)
	}
	s := &script{plan: p, rowBinds: map[string]string{}, texts: map[string]bool{}}
	for _, step := range p.Steps {
		for _, name := range step.When.IfRows {
			s.rowBinds[name] = cmp.Or(s.rowBinds[name], fmt.Sprint("KM_ROWS_", len(s.rowBinds)+1))
		}
		s.commits = s.commits || step.Effect.Commit != nil
	}
	s.heading()
	headingEnd := s.out.Len()
	s.preamble()
	s.checkShelters()
	s.phase(plan.Prepare, plan.Opening)
	s.phase(plan.Prepare, plan.Staged)
	if p.Target != nil {
		s.beforeApply()
	}
	s.line("set autocommit off")
	s.phase(plan.Apply, plan.Staged)
	if p.Target != nil {
		s.checkLoss()
	}
	s.line("\ncommit;\nset autocommit on")
	s.phase(plan.Finish, plan.Staged)
	s.reportWithheld()
	s.reportOpenRejects()
	s.phase(plan.Cleanup, plan.Staged)
	s.line("\nprint KM_READ KM_INSERT KM_UPDATE KM_DELETE KM_REJECT")
	heading, body := s.out.String()[:headingEnd], s.out.String()[headingEnd:]
	if err := cmp.Or(s.err, overlongLine(body)); err != nil {
		return "", fmt.Errorf("mapping %s cannot be a script: %w", p.Name, err)
	}
	return heading + encodingCheck(body) + body, nil
}

func refusal(p *plan.Plan) error {
	own := p.OwnConnection()
	switch {
	case own.Dialect != dialect.Oracle:
		return fmt.Errorf("scripts are for Oracle, and its target is on %s", own.Dialect)
	case p.Group != "":
		return errors.New("foreign keys put it in one transaction with other mappings; say together: false")
	case p.Evolve != nil && p.Evolve.Pending != nil:
		return fmt.Errorf("a script does not evolve its target; run this, and then `km reverse` it:\n%s", strings.Join(p.Evolve.Pending, ";\n"))
	case p.Watermark != nil && p.Watermark.Once:
		return errors.New("a script keeps no watermark, so with no key it would load all rows again")
	}
	for _, step := range p.Steps {
		if err := stepRefusal(p, &step); err != nil && isScripted(&step) {
			return err
		}
	}
	for _, sequence := range p.Sequences {
		if sequence.Draw.SQL == "" {
			return fmt.Errorf("only km can reserve numbers from sequence %s; use a native one", sequence.Name)
		}
	}
	return nil
}

func stepRefusal(p *plan.Plan, step *plan.Step) error {
	first := p.Connections[step.Action.Statements()[0].Connection]
	isOwn := first.URL == p.OwnConnection().URL
	switch step.Action.(type) {
	case plan.Set:
		return fmt.Errorf("step %q sets binds, which only km can do", step.Name)
	case plan.Transfer, plan.Compare:
		why := " on their way from " + first.Name + ", which is " + string(first.Dialect)
		if isOwn {
			why = ", which checks that each value fits; options: {IN_DATABASE: true} keeps them in the database"
		} else if first.Dialect == dialect.Oracle {
			why = " on their way from " + first.Name + "; with lkm: dblink the database fetches them itself"
		}
		return fmt.Errorf("in step %q rows pass through km%s", step.Name, why)
	}
	if !isOwn {
		return fmt.Errorf("step %q runs on %s, and a script has one connection", step.Name, first.Name)
	}
	return nil
}

type script struct {
	plan     *plan.Plan
	out      strings.Builder
	rowBinds map[string]string // for the steps that others depend on
	texts    map[string]bool
	commits  bool // a step does
	exposes  bool // one of the steps so far does
	err      error
}

func (s *script) line(format string, args ...any) { fmt.Fprintf(&s.out, format+"\n", args...) }

// block writes an anonymous block around statements, each of which ends in its own semicolon.
func (s *script) block(declarations string, statements ...string) {
	if declarations != "" {
		s.line("declare\n  %s", declarations)
	}
	s.line("begin\n%s\nend;\n/", indent(statements...))
}

// indent is safe because no literal in a script holds a line break.
func indent(statements ...string) string {
	return "  " + strings.ReplaceAll(strings.Join(statements, "\n"), "\n", "\n  ")
}

func oneLine(text string) string {
	return strings.TrimRight(strings.Join(strings.Fields(text), " "), "-;")
}

const timeFormat = "'YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM'"

func (s *script) heading() {
	p := s.plan
	if p.Target == nil {
		s.line("-- Procedure %s.", oneLine(p.Name))
	} else {
		s.line("-- Mapping %s loads %s.", oneLine(p.Name), oneLine(p.Target.Label))
	}
	s.line("-- Connect as the login of %s. The script takes no lock and writes no history,", oneLine(p.Connection))
	s.line("-- so run it only while km is not loading the same table.")
	if p.Has(func(step *plan.Step) bool { return step.Phase == plan.Failure }) {
		s.line("-- It ends at the first error, without the steps of the failure phase.")
	}
	if p.Watermark != nil {
		s.line("-- It compares all rows: it neither goes by the watermark nor moves it.")
	}
	s.line("whenever sqlerror exit failure rollback\nwhenever oserror exit failure rollback")
	s.line("set define off\nset sqlblanklines on\nset serveroutput on\nset autocommit on\n")
}

func (s *script) preamble() {
	p := s.plan
	for _, setting := range dialect.Oracle.SessionSettings() {
		s.line("%s;", setting)
	}
	for _, statement := range p.OwnConnection().OnConnect {
		s.statement(s.sql(statement))
	}
	assignments := []string{
		":KM_RUN_TIME := to_char(current_timestamp, " + timeFormat + ");",
		":KM_ATTEMPT_ID := to_char(systimestamp, 'YYYYMMDDHH24MISSFF4');",
		":KM_RUN_ID := 'script-' || :KM_ATTEMPT_ID;",
	}
	for _, name := range []string{plan.RunID, plan.RunTime, plan.AttemptID} {
		s.line("variable %s varchar2(100)", name)
		s.texts[name] = true
	}
	counts := []string{"KM_READ", "KM_INSERT", "KM_UPDATE", "KM_DELETE", "KM_REJECT", "KM_IN_SCOPE", "KM_REPLACED"}
	if s.commits {
		counts = append(counts, "KM_EXPOSED", "KM_OUT", "KM_IN", "KM_ALLOWED")
		s.line("variable KM_WITHHELD varchar2(4000)")
	}
	for _, name := range append(counts, slices.Sorted(maps.Values(s.rowBinds))...) {
		s.line("variable %s number", name)
		assignments = append(assignments, ":"+name+" := 0;")
	}
	for _, step := range p.Steps {
		refresh, refreshes := step.Action.(plan.Refresh)
		if refreshes && !slices.ContainsFunc(p.Variables, func(v plan.Variable) bool { return v.Name == refresh.Variable }) {
			s.line("variable %s varchar2(4000)", bindName(refresh.Variable))
		}
		s.texts[refresh.Variable] = true
	}
	for _, v := range p.Variables {
		kind, value := "varchar2(4000)", literal(v.Value)
		if v.Number {
			kind, value = "number", v.Value
		}
		s.line("variable %s %s", bindName(v.Name), kind)
		assignments = append(assignments, ":"+bindName(v.Name)+" := "+value+";")
	}
	s.block("", assignments...)
}
