package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"km/km/plan"
	"km/runner/internal/session"
)

// queued is a group's place in the schedule.
type queued struct {
	needs     map[string]bool // by resource: whether it needs it alone
	followers []*group
	waiting   int
	blockedBy string // a mapping that it depends on, and that did not finish
}

// newGroups puts the mappings of each group together, and finds what each group waits for.
func newGroups(r *run, plans []*plan.Plan) []*group {
	var groups []*group
	byMapping, byName, tasks := map[string]*group{}, map[string]*group{}, map[string]*task{}
	for _, p := range plans {
		g := byName[p.Group]
		if g == nil || p.Group == "" {
			g = &group{queued: queued{needs: map[string]bool{}}, sessions: session.NewSet(r.runner.pool, p.Group != "")}
			groups, byName[p.Group] = append(groups, g), g
		}
		t := newTask(r, g.sessions, p)
		for _, name := range p.After {
			if byMapping[name] == g {
				t.parents = append(t.parents, tasks[name])
			}
		}
		g.tasks, byMapping[p.Name], tasks[p.Name] = append(g.tasks, t), g, t
		g.noteNeeds(p)
	}
	for _, p := range plans {
		for _, name := range p.After {
			g, earlier := byMapping[p.Name], byMapping[name]
			if earlier != nil && earlier != g && !slices.Contains(earlier.followers, g) {
				earlier.followers = append(earlier.followers, g)
				g.waiting++
			}
		}
	}
	return groups
}

// noteNeeds lists what a group cannot share: its targets, and the files of a database with one writer.
func (q *queued) noteNeeds(p *plan.Plan) {
	written := cmp.Or(p.Procedure, &plan.Procedure{}).Writes
	if p.Target != nil {
		written = []plan.Origin{{Connection: p.Connection, Table: p.Target.Name}}
	}
	for _, o := range written {
		q.needs[session.Database(p.Connections[o.Connection])+"\x00"+strings.ToLower(o.Table.Table)] = true
	}
	for name, c := range p.Connections {
		if c.Dialect.OneWriter() {
			writes := name == p.Connection || slices.ContainsFunc(p.Sequences, func(s plan.Sequence) bool { return s.Connection == name }) ||
				slices.ContainsFunc(written, func(o plan.Origin) bool { return o.Connection == name })
			file := session.Database(c)
			q.needs[file] = q.needs[file] || writes
		}
	}
}

func (q *queued) clashesWith(other *group) bool {
	for resource, alone := range q.needs {
		if otherAlone, shared := other.needs[resource]; shared && (alone || otherAlone) {
			return true
		}
	}
	return false
}

// schedule works on up to jobs groups at once, each as soon as it may.
func schedule(groups []*group, jobs int, work func(*group)) {
	ready := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return g.waiting > 0 })
	var running []*group
	ended := make(chan *group)
	for len(ready)+len(running) > 0 {
		next := -1
		if len(running) < max(jobs, 1) {
			next = slices.IndexFunc(ready, func(g *group) bool { return !slices.ContainsFunc(running, g.clashesWith) })
		}
		if next >= 0 {
			g := ready[next]
			ready, running = slices.Delete(ready, next, next+1), append(running, g)
			go func() {
				work(g)
				for _, t := range g.tasks {
					t.observe(Event{Result: t.result})
				}
				ended <- g
			}()
			continue
		}
		g := <-ended
		running = slices.DeleteFunc(running, func(other *group) bool { return other == g })
		for _, follower := range g.followers {
			follower.blockedBy = cmp.Or(follower.blockedBy, g.blockedBy, g.unfinished())
			if follower.waiting--; follower.waiting == 0 {
				ready = append(ready, follower)
			}
		}
	}
}

// unfinished names a mapping of the group that failed or was refused, or returns "".
func (g *group) unfinished() string {
	for _, t := range g.tasks {
		if status := t.result.Status; status == Failed || status == Refused {
			return t.plan.Name
		}
	}
	return ""
}

func (g *group) skip() {
	for _, t := range g.tasks {
		t.result.Status, t.result.Error = Skipped, fmt.Sprintf("it depends on %s, which did not finish", g.blockedBy)
	}
}
