package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"km/km/plan"
)

// units puts the mappings of each group together, and finds what each unit waits for.
func (r *run) units(plans []*plan.Plan) []*unit {
	var units []*unit
	byMapping, byGroup := map[string]*unit{}, map[string]*unit{}
	for _, p := range plans {
		u := byGroup[p.Group]
		if u == nil || p.Group == "" {
			u = &unit{run: r, needs: map[string]bool{}, borrowed: map[string]borrowed{}}
			units, byGroup[p.Group] = append(units, u), u
		}
		u.jobs, byMapping[p.Name] = append(u.jobs, newJob(u, p)), u
		u.noteNeeds(p)
	}
	for _, p := range plans {
		for _, name := range p.After {
			if u, earlier := byMapping[p.Name], byMapping[name]; earlier != nil && earlier != u && !slices.Contains(earlier.followers, u) {
				earlier.followers = append(earlier.followers, u)
				u.waiting++
			}
		}
	}
	return units
}

// noteNeeds lists what a unit cannot share: its targets, and the files of a database with one writer.
func (u *unit) noteNeeds(p *plan.Plan) {
	u.needs[database(p.Home())+"\x00"+strings.ToLower(p.Target.Table.Table)] = true
	for name, c := range p.Connections {
		if c.Dialect.OneWriter() {
			writes := name == p.Target.Connection || slices.ContainsFunc(p.Sequences, func(s plan.Sequence) bool { return s.Connection == name })
			u.needs[database(c)] = u.needs[database(c)] || writes
		}
	}
}

func (u *unit) clashesWith(other *unit) bool {
	for resource, alone := range u.needs {
		if otherAlone, shared := other.needs[resource]; shared && (alone || otherAlone) {
			return true
		}
	}
	return false
}

// schedule runs up to Jobs units at once, each as soon as it may.
func (r *run) schedule(ctx context.Context, units []*unit) {
	ready := slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.waiting > 0 })
	var running []*unit
	ended := make(chan *unit)
	for len(ready)+len(running) > 0 {
		next := -1
		if len(running) < max(r.Jobs, 1) {
			next = slices.IndexFunc(ready, func(u *unit) bool { return !slices.ContainsFunc(running, u.clashesWith) })
		}
		if next >= 0 {
			u := ready[next]
			ready, running = slices.Delete(ready, next, next+1), append(running, u)
			go func() {
				u.start(ctx)
				ended <- u
			}()
			continue
		}
		u := <-ended
		running = slices.DeleteFunc(running, func(other *unit) bool { return other == u })
		for _, follower := range u.followers {
			if follower.blockedBy == "" {
				follower.blockedBy = u.blocks()
			}
			if follower.waiting--; follower.waiting == 0 {
				ready = append(ready, follower)
			}
		}
	}
}

// blocks names the mapping whose failure keeps this unit's followers from running, or returns "".
func (u *unit) blocks() string {
	if u.blockedBy != "" || u.purpose != loading {
		return u.blockedBy
	}
	for _, j := range u.jobs {
		if status := j.result.Status; status == Failed || status == Refused {
			return j.plan.Name
		}
	}
	return ""
}

func (u *unit) start(ctx context.Context) {
	switch {
	case u.blockedBy != "":
		for _, j := range u.jobs {
			j.result.Status, j.result.Error = Skipped, fmt.Sprintf("it depends on %s, which did not finish", u.blockedBy)
		}
	case ctx.Err() != nil:
		for _, j := range u.jobs {
			j.result.Status, j.result.Err = Failed, context.Cause(ctx)
			j.result.Error = "not started: " + context.Cause(ctx).Error()
		}
	default:
		u.execute(ctx)
	}
	for _, j := range u.jobs {
		u.Observe(Event{Mapping: j.plan.Name, Result: j.result})
	}
}
