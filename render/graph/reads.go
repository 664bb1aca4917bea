package graph

import (
	"fmt"
	"slices"

	"km/internal/base/parallel"
	"km/km"
)

// linkReads makes each node wait for those that write what it reads inside SQL and views.
// It comes after all other links, and gives way to them.
func (g *Graph) linkReads(project *km.Project, usesOf func(*km.Mapping) km.Uses) {
	nodes := slices.DeleteFunc(slices.Clone(g.Nodes), func(n *Node) bool { return len(n.Problems) > 0 })
	if len(nodes) < 2 {
		return
	}
	uses, needsOf := make([]km.Uses, len(nodes)), make([][]need, len(nodes))
	parallel.Each(len(nodes), func(i int) { uses[i] = usesOf(nodes[i].Mapping) })
	index := indexWriters(project, nodes, uses)
	parallel.Each(len(nodes), func(i int) { needsOf[i] = index.needsOf(nodes[i], uses[i]) })
	children := map[*Node][]*Node{}
	for _, n := range nodes {
		for _, parent := range n.Parents {
			children[parent] = append(children[parent], n)
		}
	}
	needs := slices.Concat(needsOf...)
	slices.SortStableFunc(needs, func(a, b need) int { return a.rank - b.rank })
	stated := statedOrder(nodes)
	for _, need := range needs {
		n, earlier := need.node, need.earlier
		if !slices.Contains(n.After, earlier) && !mayWait(n, earlier, children) {
			if need.rank < writesInTurn && (n.Procedure != nil || earlier.Procedure != nil) && !stated(earlier, n) {
				n.warnOfOrder(fmt.Sprintf("%s and %s each need the other's rows, and %[1]s runs first", n.Name, earlier.Name))
			}
			continue
		}
		if need.doubt != "" && !stated(n, earlier) {
			n.warnOfOrder(need.doubt)
		}
		if !slices.Contains(n.After, earlier) {
			n.After = append(n.After, earlier)
		}
		if !slices.Contains(n.readsFrom, earlier) {
			n.readsFrom = append(n.readsFrom, earlier)
		}
	}
}

// statedOrder returns a test for whether one node waits for another by the links that there are now.
func statedOrder(nodes []*Node) func(n, earlier *Node) bool {
	after := make(map[*Node][]*Node, len(nodes))
	for _, n := range nodes {
		after[n] = slices.Clone(n.After)
	}
	return func(n, earlier *Node) bool {
		reached := components([]*Node{n}, func(n *Node) []*Node { return after[n] })
		return slices.Contains(slices.Concat(reached...), earlier)
	}
}

// warnOfOrder speaks once for each node.
func (n *Node) warnOfOrder(doubt string) {
	if !slices.ContainsFunc(n.OrderProblems, func(p km.Problem) bool { return p.Code == km.CodeUnclearOrder }) {
		n.OrderProblems = append(n.OrderProblems, km.Problem{
			Pos: n.Pos, Code: km.CodeUnclearOrder, Warning: true, Message: doubt + "; say with depends_on which is to come first",
		})
	}
}

// mayWait is false where the wait would close a cycle. It is also false where it could draw a mapping
// of another server into a group, since parents share a transaction with their children and all that runs between.
func mayWait(n, writer *Node, children map[*Node][]*Node) bool {
	type visit struct {
		*Node
		grouped, elsewhere bool
	}
	seen := map[visit]bool{}
	var leadsBack func(v visit) bool
	leadsBack = func(v visit) bool {
		if v.Node == n {
			return !v.grouped || v.elsewhere
		}
		if seen[v] || len(v.Problems) > 0 {
			return false
		}
		seen[v] = true
		elsewhere := v.elsewhere || !v.TargetRef.Connection.SameServer(n.TargetRef.Connection)
		return slices.ContainsFunc(v.After, func(next *Node) bool { return leadsBack(visit{next, v.grouped, elsewhere}) }) ||
			slices.ContainsFunc(children[v.Node], func(next *Node) bool { return leadsBack(visit{next, true, elsewhere}) })
	}
	return !leadsBack(visit{Node: writer})
}

// Maker returns the mapping that will make or evolve a source of another, or nil.
func (g *Graph) Maker(reader *km.Mapping, source km.TableRef) *km.Mapping {
	n := g.byName[reader.Name]
	if n == nil {
		return nil
	}
	for _, writer := range n.After {
		if (writer.Create || writer.Evolve) && len(writer.Problems) == 0 && writer.TargetRef.Place() == source.Place() {
			return writer.Mapping
		}
	}
	return nil
}
