package main

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"

	"km/km/plan"
	"km/runner"
)

// progress shows a run on standard error: plain lines, and on a terminal one more that keeps changing.
type progress struct {
	*screen
	verbose bool

	mutex        sync.Mutex
	total, ended int
	started      map[string]time.Time // when each mapping's present step began
	drawn        time.Time            // the zero time while no bar is on the screen
	named        bool
}

const (
	redrawEvery = 100 * time.Millisecond
	// fewMappings is how many are shown step by step; more get a line each.
	fewMappings = 3
	// slowSeconds is how long a step may take and still go unmentioned, if it did nothing.
	slowSeconds = 1
)

func (p *progress) start(plans []*plan.Plan) {
	p.total, p.started = len(plans), map[string]time.Time{}
}

func (p *progress) observe(event runner.Event) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch alone := p.total == 1; {
	case event.Waiting != "":
		p.erase()
		p.printf("%s: %s: %s\n", harmless(event.Mapping), harmless(event.Step), harmless(event.Waiting))
	case event.Result != nil:
		p.erase()
		if p.ended++; !alone {
			p.mappingEnded(event.Result)
		}
		if r := event.Result.Reading; r != nil && (p.verbose || p.total <= fewMappings) && !event.Result.Resumed {
			p.name(event.Mapping)
			p.paragraph("  ", harmless(reading(r)))
		}
	case event.Ended != nil && alone && p.shows(*event.Ended):
		p.erase()
		p.name(event.Mapping)
		p.stepEnded(*event.Ended)
	case event.Ended == nil:
		if event.Rows == 0 {
			p.started[event.Mapping] = time.Now()
		}
		p.draw(event)
	}
}

// name heads the lines of a run's only mapping.
func (p *progress) name(mapping string) {
	if p.total == 1 && !p.named {
		p.printf("%s\n", p.paint(bold, harmless(mapping)))
	}
	p.named = true
}

func (p *progress) mappingEnded(result *runner.Result) {
	way := ""
	if r := result.Reading; r != nil {
		way = map[runner.Way]string{runner.InFull: ", in full", runner.ByMarks: ", by marks", runner.ByWatermark: ", by the watermark"}[r.Way]
	}
	p.printf("[%*d/%d] %s: %s, %s%s\n", len(count(p.total)), p.ended, p.total, p.paint(bold, harmless(result.Name)), p.status(result.Status),
		duration(result.Seconds), way)
	for _, step := range result.Steps {
		if p.shows(step) {
			p.stepEnded(step)
		}
	}
}

func (p *progress) shows(step runner.StepResult) bool {
	return p.verbose || p.total <= fewMappings && (step.Acted() || step.Error != "" || step.Seconds >= slowSeconds)
}

func (p *progress) stepEnded(step runner.StepResult) {
	rows := ""
	if step.Error != "" {
		rows = "stopped"
	} else if step.Rows > 0 {
		rows = plural(step.Rows, "row")
	}
	line := fmt.Sprintf("  %s %18s %9s", column(step.Name, 48), rows, duration(step.Seconds))
	if rows == "" {
		line = p.paint(faint, line)
	}
	p.printf("%s\n", line)
}

func (s *screen) status(status runner.Status) string {
	colours := map[runner.Status]colour{
		runner.OK: green, runner.Rejects: yellow, runner.Refused: red, runner.Failed: red, runner.Skipped: faint,
	}
	return s.paint(colours[status], string(status))
}

func (p *progress) draw(event runner.Event) {
	if p.width == 0 || time.Since(p.drawn) < redrawEvery {
		return
	}
	line := "  " + harmless(event.Step)
	if p.total > 1 {
		line = "  " + harmless(event.Mapping) + ":" + line[1:]
	}
	if event.Rows > 0 {
		rate := int64(float64(event.Rows) / time.Since(p.started[event.Mapping]).Seconds())
		line = fmt.Sprintf("%s %s %s, %s/s", runewidth.Truncate(line, 26, "…"), bar(event), plural(event.Rows, "row"), count(rate))
	}
	p.printf("\r\x1b[K%s", runewidth.Truncate(line, p.width-1, "…"))
	p.drawn = time.Now()
}

// bar fills up to the rows that the last run read. With no such run, a block moves to and fro.
func bar(event runner.Event) string {
	const width = 16
	if event.Expected >= event.Rows {
		filled := int(event.Rows * width / event.Expected)
		return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
	}
	at := int(time.Now().UnixMilli()/redrawEvery.Milliseconds()) % (2 * (width - 2))
	at = min(at, 2*(width-2)-at)
	return strings.Repeat("░", at) + "██" + strings.Repeat("░", width-2-at)
}

func (p *progress) erase() {
	if !p.drawn.IsZero() {
		p.printf("\r\x1b[K")
		p.drawn = time.Time{}
	}
}
