// Package graph finds the order of a project's mappings and their groups, and selects among them.
package graph

import (
	"fmt"
	"slices"
	"strings"

	"km/internal/base/parallel"
	"km/internal/base/suggest"
	"km/km"
)

// Graph holds a project's mappings in an order in which they can run. A node
// has its group, and its final place, once Node, Select or Err has reached it.
type Graph struct {
	Nodes  []*Node
	byName map[string]*Node
	does   func(*km.Mapping) Deeds
}

// Deeds is what a mapping does to its target, as far as that decides its group.
type Deeds struct {
	Deletes bool
	// HandsOver is set where a row can leave its scope, and it then deletes or marks that row.
	HandsOver bool
}

// Node is a mapping with what it waits for.
type Node struct {
	*km.Mapping
	After []*Node
	// Group names the mappings that share one transaction with this one after one of them, or is "".
	Group string

	Parents      []*Node // those in After whose targets this one's refers to
	IsParent     bool    // a deleting mapping's target refers to its target
	SharesTarget bool    // with another mapping of its group
	// Late is set where it has to see what another member of its group writes.
	Late bool
	// InCircle is set where its target is in a circle of foreign keys. LaterParents are those that it does not wait for, to open that.
	InCircle     bool
	LaterParents []*Node
	// Siblings are the other members of its group that feed its target by scope, so that rows may move between them.
	Siblings []*Node
	// OrderProblems holds the mistakes in its place among the others.
	OrderProblems km.Problems

	readsFrom []*Node // those in After whose targets this one reads
	dependsOn []*Node // and those that it names
	sharing   []*Node // all that write its target, itself among them
	optional  bool    // its group can run without it
	cluster   *cluster
}

// Node returns the node of a mapping, or nil.
func (g *Graph) Node(name string) *Node {
	n := g.byName[name]
	if n != nil {
		g.settle(n)
	}
	return n
}

// Err returns the mistakes in the order of these nodes: cycles, and unknown names in depends_on.
func (g *Graph) Err() error {
	var problems km.Problems
	g.settle(slices.Clone(g.Nodes)...)
	for _, n := range g.Nodes {
		problems = slices.Concat(problems, n.Problems, n.OrderProblems)
	}
	return problems.Err()
}

// New returns the graph of a project. uses and does may be called from any goroutine.
func New(project *km.Project, uses func(*km.Mapping) km.Uses, does func(*km.Mapping) Deeds) *Graph {
	mappings, _ := project.Mappings() // its error is for whoever chose the mappings to report
	g := &Graph{does: does, byName: make(map[string]*Node, len(mappings))}
	writers := make(map[string][]*Node, len(mappings))
	for _, m := range mappings {
		n := &Node{Mapping: m}
		g.Nodes, g.byName[m.Name] = append(g.Nodes, n), n
		if len(m.Problems) == 0 && m.Procedure == nil {
			writers[m.TargetRef.Place()] = append(writers[m.TargetRef.Place()], n)
		}
	}
	parallel.Each(len(g.Nodes), func(i int) {
		if n := g.Nodes[i]; len(n.Problems) == 0 {
			g.link(n, project, writers)
		}
	})
	openCircles(project, g.Nodes)
	g.linkReads(project, uses)
	g.sort()
	g.findClusters()
	return g
}

func (g *Graph) link(n *Node, project *km.Project, writers map[string][]*Node) {
	wait := func(other *Node) bool {
		if other != n && !slices.Contains(n.After, other) {
			n.After = append(n.After, other)
		}
		return other != n
	}
	n.sharing = writers[n.TargetRef.Place()]
	for _, name := range n.DependsOn {
		others := g.named(name.Value)
		if len(others) == 0 {
			n.OrderProblems.Addf(name.Pos, "depends_on names no mapping or procedure %q%s", name, suggest.Hint(name.Value, g.names()))
		}
		for _, other := range others {
			if wait(other) {
				n.dependsOn = append(n.dependsOn, other)
			}
		}
	}
	for _, source := range n.Sources {
		for _, writer := range writers[source.Value.Ref.Place()] {
			if wait(writer) {
				n.readsFrom = append(n.readsFrom, writer)
			}
		}
	}
	for _, parent := range project.Parents(n.TargetRef) {
		if parent.Place() == n.TargetRef.Place() {
			continue
		}
		for _, writer := range writers[parent.Place()] {
			// An explicit depends_on breaks a cycle of foreign keys.
			if !slices.Contains(km.Strings(writer.DependsOn), n.Name) && wait(writer) {
				n.Parents = append(n.Parents, writer)
			}
		}
	}
}

func (g *Graph) names() []string {
	names := make([]string, len(g.Nodes))
	for i, n := range g.Nodes {
		names[i] = n.Name
	}
	return names
}

// named returns the mappings that a name stands for: one, all that a pattern mapping makes, or all that match a pattern.
func (g *Graph) named(name string) []*Node {
	if n := g.byName[name]; n != nil {
		return []*Node{n}
	}
	matches := km.Matcher(name, name+".*")
	return slices.DeleteFunc(slices.Clone(g.Nodes), func(n *Node) bool { return !matches(n.Name) })
}

// sort puts each node behind those that it waits for, and reports cycles.
func (g *Graph) sort() {
	var sorted []*Node
	for _, tangle := range components(g.Nodes, func(n *Node) []*Node { return n.After }) {
		sorted = append(sorted, tangle...)
		if len(tangle) == 1 {
			continue
		}
		problem := km.Problem{Pos: tangle[0].Pos, Code: km.CodeCycle, Message: fmt.Sprintf(
			"mappings wait for each other in a cycle: %s; where foreign keys cause it, make one nullable or DEFERRABLE, "+
				"or decide the order with depends_on", cycleIn(tangle))}
		for _, n := range tangle {
			n.OrderProblems = append(n.OrderProblems, problem)
		}
	}
	g.Nodes = sorted
}

func cycleIn(tangle []*Node) string {
	var path []string
	for n := tangle[0]; ; {
		if start := slices.Index(path, n.Name); start >= 0 {
			return strings.Join(append(path[start:], n.Name), " -> ")
		}
		path = append(path, n.Name)
		n = n.After[slices.IndexFunc(n.After, func(next *Node) bool { return slices.Contains(tangle, next) })]
	}
}
