package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"km/internal/app/workflow"
	"km/runner"
)

// summary prints how a run, a plan or a check ended.
type summary struct {
	*app
	command *cli.Context
	report  *runner.Report
}

// troubles prints warnings and errors. The same error in many mappings is spelled once.
func (s summary) troubles(action workflow.Action) {
	said := map[string]bool{}
	for _, r := range s.report.Mappings {
		for _, warning := range r.Warnings {
			s.warn(r.Name + ": " + warning)
		}
		if r.Status != runner.Failed && r.Status != runner.Refused || said[r.Error] {
			continue
		}
		said[r.Error] = true
		verdict := string(r.Status)
		if action == workflow.Preview && r.Status == runner.Refused {
			verdict = "would be refused"
		}
		s.log.paragraph(s.log.paint(red, harmless(r.Name)+" "+verdict+": "), r.Error)
		if step, ok := errors.AsType[*runner.StepError](r.Err); ok && r.Status == runner.Failed {
			s.log.printf("\n    %s\n\n", strings.ReplaceAll(step.SQL, "\n", "\n    "))
		}
		if action == workflow.Load {
			s.log.paragraph("    ", aftermath(r))
		}
	}
}

// aftermath says in what state a failure has left the tables.
func aftermath(r *runner.Result) string {
	if r.Target == "" {
		return map[runner.Effect]string{
			runner.Unchanged:     "It has changed no rows.",
			runner.Changed:       "Its transaction was committed before this.",
			runner.PartlyChanged: "What its steps did outside the transaction stays.",
			runner.Unknown:       "Whether its transaction was committed is unknown.",
		}[r.Effect]
	}
	if r.Effect == runner.Unchanged && r.Alters != nil {
		return r.Target + " has evolved, and its rows are unchanged."
	}
	return map[runner.Effect]string{
		runner.Unchanged:     r.Target + " is unchanged.",
		runner.Changed:       r.Target + " was changed: its rows were committed before this.",
		runner.PartlyChanged: r.Target + " is partly changed, by a step that commits.",
		runner.Unknown:       "Whether " + r.Target + " was changed is unknown.",
	}[r.Effect]
}

// subject is a mapping's target, or a procedure.
func subject(r *runner.Result) string { return cmp.Or(r.Target, "procedure "+r.Name) }

func counts(r *runner.Result, inserted, updated, deleted, rejected string) string {
	var parts []string
	for i, n := range []int64{r.Inserted, r.Updated, r.Deleted, r.Rejected} {
		if n > 0 {
			parts = append(parts, count(n)+" "+[]string{inserted, updated, deleted, rejected}[i])
		}
	}
	return strings.Join(parts, ", ")
}

func outcome(r *runner.Result) string {
	updated := "updated"
	if r.Unsplit {
		updated = "merged (not split into inserts, updates and deletes)"
	}
	done := counts(r, "inserted", updated, "deleted", "rejected")
	switch {
	case r.Resumed:
		return "finished earlier in this run"
	case r.Status == runner.Skipped:
		return "skipped: " + r.Error
	case !r.Status.Done():
		return strings.TrimSuffix(string(r.Status)+", "+done, ", ")
	case done == "" && r.Effect == runner.Changed:
		return "by steps that count no rows"
	case r.OpenRejects > 0:
		return strings.TrimPrefix(done+", ", ", ") + count(r.OpenRejects) + " rejected earlier and still open"
	case done == "" && r.Reading != nil && r.Reading.Way == runner.ByWatermark:
		return "nothing new since the watermark"
	case done == "" && r.Target == "":
		return "no rows to change"
	case done == "":
		return "in step with " + plural(r.Read, "source row")
	}
	return done
}

// reading says which way a run went, and why.
func reading(r *runner.Reading) string {
	return map[runner.Way]string{
		runner.InFull: "Read in full: ", runner.ByMarks: "Read by marks: ", runner.ByWatermark: "Read by the watermark: ",
	}[r.Way] + r.Why
}

// manyInStep is how many targets with nothing to report are still named one by one.
const manyInStep = 10

// load says first which targets changed and which did not, then what to do next.
func (s summary) load() {
	idle := func(r *runner.Result) bool {
		return r.Effect == runner.Unchanged && (r.Status == runner.OK || r.Resumed) && r.OpenRejects == 0
	}
	idleCount := len(slices.DeleteFunc(slices.Clone(s.report.Mappings), func(r *runner.Result) bool { return !idle(r) }))
	for _, effect := range []runner.Effect{runner.Changed, runner.PartlyChanged, runner.Unknown, runner.Unchanged} {
		var rows [][]string
		for _, r := range s.report.Mappings {
			if r.Effect == effect && (idleCount <= manyInStep || !idle(r)) {
				rows = append(rows, []string{harmless(subject(r)), harmless(outcome(r))})
			}
		}
		if effect == runner.Unchanged && idleCount > manyInStep {
			rows = append(rows, []string{plural(idleCount, "target"), "with nothing to do"})
		}
		if len(rows) > 0 {
			s.out.printf("%s\n", s.out.paint(bold, strings.ToUpper(string(effect[:1]))+string(effect[1:])+":"))
			s.out.table("  ", []string{"", ""}, rows)
		}
	}
	for _, r := range s.report.Mappings {
		for _, sql := range r.Alters {
			s.out.printf("%s %s\n", s.out.paint(bold, "Evolved:"), harmless(sql))
		}
	}
	s.next()
}

func (s summary) with(statuses ...runner.Status) []string {
	var names []string
	for _, r := range s.report.Mappings {
		if slices.Contains(statuses, r.Status) {
			names = append(names, shellWord(r.Name))
		}
	}
	return names
}

func (s summary) next() {
	stopped, rejects, run := s.with(runner.Failed, runner.Refused), s.with(runner.Rejects), shellWord(s.report.Run)
	next := s.km("history", run)
	switch {
	case s.command.Command.Name == "sync" && len(stopped) > 0:
		next = "mend the cause, then repeat the command with --run-id " + run
	case s.command.Command.Name == "sync" && len(rejects) > 0:
		next = "read the E$_ tables in the target, or repeat with --save DIR and run km rejects -C DIR"
	case s.command.Command.Name == "sync":
		return
	case len(stopped) > 0 && s.report.Run == "":
		next = s.km(repeated(s.command, "golden")...)
	case len(stopped) > 0:
		next = s.km(append(repeated(s.command, "run"), "--run-id", run)...) + "  # once the cause is mended"
	case len(rejects) == 1:
		next = s.km("rejects", rejects[0])
	case len(rejects) > 1:
		next = s.km("rejects")
	}
	s.out.printf("%s %s\n", s.out.paint(bold, "Next:"), harmless(next))
}

func (s summary) check() {
	var rows [][]string
	for _, r := range s.report.Mappings {
		verdict := "every row keeps the rules"
		if r.Rejected > 0 {
			verdict = s.out.paint(yellow, plural(r.Rejected, "bad row"))
		} else if r.Status != runner.OK {
			verdict = s.out.status(r.Status)
		}
		rows = append(rows, []string{harmless(r.Target), verdict})
	}
	s.out.table("", []string{"", ""}, rows)
	if len(s.with(runner.Rejects)) > 0 {
		s.out.printf("%s %s\n", s.out.paint(bold, "Next:"), harmless(s.km("rejects")))
	}
}

func (s summary) preview() {
	for _, r := range s.report.Mappings {
		if r.Sample == nil || r.Status == runner.Failed || r.Status == runner.Skipped {
			s.out.printf("%s: %s\n", s.out.paint(bold, harmless(r.Name)), s.out.status(r.Status))
			continue
		}
		if r.Target == "" {
			s.out.paragraph(s.out.paint(bold, harmless(r.Name))+": ", "a procedure, which would run: "+strings.Join(r.Sample.Unpredicted, ", "))
			continue
		}
		what := counts(r, "to insert", "to update", "to delete", "to reject")
		if what == "" {
			what = "nothing to do"
		}
		if r.Sample.CannotTell && r.Alters != nil {
			what = "the rows can be counted only once the target has evolved"
		} else if r.Sample.CannotTell {
			what = strings.TrimPrefix(what+"; ", "nothing to do; ") + "cannot tell what the module would change"
		}
		if r.Status == runner.Refused {
			what += "; " + s.out.paint(red, "the run would be refused")
		}
		s.out.printf("%s -> %s: %s (%s read)\n", s.out.paint(bold, harmless(r.Name)), harmless(r.Target), what, count(r.Read))
		for _, sql := range r.Alters {
			s.out.printf("  %s;\n", harmless(sql))
		}
		s.sample("Inserts", r.Inserted, r.Sample.Inserts)
		s.sample("Updates", r.Updated, r.Sample.Updates)
		s.sample("Deletes", r.Deleted, r.Sample.Deletes)
		s.sample("Rejects", r.Rejected, r.Sample.Rejects)
		if steps := r.Sample.Unpredicted; len(steps) > 0 {
			s.out.paragraph("  ", "Not run, so their effect is not predicted: "+strings.Join(steps, ", "))
		}
	}
}

func (s summary) sample(title string, total int64, rows *runner.Rows) {
	if rows == nil || len(rows.Rows) == 0 {
		return
	}
	if int64(len(rows.Rows)) < total {
		title += fmt.Sprintf(" (%d of %s)", len(rows.Rows), count(total))
	}
	s.out.printf("  %s\n", title)
	if rows.Old != nil {
		s.out.changes("    ", rows)
	} else {
		s.out.rows("    ", rows)
	}
}
