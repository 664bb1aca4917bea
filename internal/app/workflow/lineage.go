package workflow

import (
	"cmp"
	"context"
	"slices"

	"km/km"
	"km/render"
	"km/render/graph"
	"km/runner"
)

// Lineage says what the selected mappings read, write and wait for, in running order.
type Lineage struct {
	Mappings []Link `json:"mappings"`
	// Tasks are what a scheduler can run apart: a mapping, or a group.
	Tasks []Task `json:"tasks"`
}

// Link is one mapping or procedure of a Lineage.
type Link struct {
	Name      string   `json:"name"`
	Sources   []string `json:"sources"`
	Target    string   `json:"target"`
	Writes    []string `json:"writes"` // the target, or a procedure's tables
	Procedure bool     `json:"procedure,omitempty"`
	IKM       string   `json:"ikm"`
	Tags      []string `json:"tags"`
	After     []string `json:"after"`
	Group     string   `json:"group,omitempty"`
}

// Task is what `km run NAME` runs in one transaction.
type Task struct {
	Name     string   `json:"name"`
	Mappings []string `json:"mappings"`
	After    []string `json:"after"` // other tasks
}

// FindLineage connects only to read the tables that have no model.
func FindLineage(ctx context.Context, r *runner.Runner, project *km.Project, selection Selection) (*Lineage, error) {
	live := newLive(r, project)
	mappings, err := live.choose(ctx, selection, true)
	if err != nil {
		return nil, err
	}
	order, chosen := live.renderer.Graph(), map[string]bool{}
	for _, m := range mappings {
		if chosen[m.Name] = true; m.TargetRef.Connection != nil {
			err = cmp.Or(err, live.errs[m.TargetRef.Connection])
		}
	}
	if err = cmp.Or(err, order.Err()); err != nil {
		return nil, err
	}
	lineage, place, tasks := &Lineage{}, map[string]int{}, map[string]int{}
	for _, n := range order.Nodes {
		if !chosen[n.Name] {
			continue
		}
		name := cmp.Or(n.Group, n.Name)
		if _, known := tasks[name]; !known {
			tasks[name], lineage.Tasks = len(lineage.Tasks), append(lineage.Tasks, Task{Name: name, After: []string{}})
		}
		task, link := &lineage.Tasks[tasks[name]], linkOf(live.renderer, n)
		for _, earlier := range n.After {
			if !chosen[earlier.Name] {
				continue
			}
			link.After = append(link.After, earlier.Name)
			if other := cmp.Or(earlier.Group, earlier.Name); other != name && !slices.Contains(task.After, other) {
				task.After = append(task.After, other)
			}
		}
		slices.SortFunc(link.After, func(a, b string) int { return place[a] - place[b] })
		place[n.Name] = len(lineage.Mappings)
		task.Mappings, lineage.Mappings = append(task.Mappings, n.Name), append(lineage.Mappings, link)
	}
	return lineage, nil
}

func linkOf(r *render.Renderer, n *graph.Node) Link {
	link := Link{Name: n.Name, IKM: n.IKM.Value, Sources: []string{}, Tags: append([]string{}, n.Tags...), After: []string{}, Group: n.Group}
	if n.Procedure != nil {
		uses := r.Uses(n.Mapping)
		link.Procedure, link.Sources, link.Writes = true, labels(uses.Reads), labels(uses.Writes)
		return link
	}
	link.Target, link.Writes = n.TargetRef.String(), []string{n.TargetRef.String()}
	for _, source := range n.Sources {
		switch ref, inQuery := source.Value.Ref, r.UsesOfQuery(n.Mapping, source.Value).Reads; {
		case ref.Table != "":
			link.Sources = append(link.Sources, ref.String())
		case len(inQuery) == 0:
			link.Sources = append(link.Sources, "a query on "+ref.Connection.Name)
		default:
			link.Sources = append(link.Sources, labels(inQuery)...)
		}
	}
	return link
}

func labels(refs []km.TableRef) []string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.String()
	}
	return names
}
