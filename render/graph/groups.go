package graph

import (
	"slices"
	"sync"

	"km/internal/base/parallel"
	"km/km"
)

// cluster is mappings that are linked in any way, directly or through others. Groups never span two. Since
// finding them takes rendering, a cluster's are worked out only when one of its mappings is asked for.
type cluster struct {
	places  []int // in Graph.Nodes
	grouped sync.Once
}

func (g *Graph) findClusters() {
	followers, place := g.Followers(), make(map[*Node]int, len(g.Nodes))
	for i, n := range g.Nodes {
		place[n] = i
	}
	for _, members := range components(g.Nodes, func(n *Node) []*Node { return slices.Concat(n.After, followers[n], n.sharing) }) {
		c := &cluster{}
		for _, n := range members {
			n.cluster, c.places = c, append(c.places, place[n])
		}
		slices.Sort(c.places)
	}
}

// settle works out the groups around some nodes, and the order that follows from them.
func (g *Graph) settle(nodes ...*Node) {
	parallel.Each(len(nodes), func(i int) {
		c := nodes[i].cluster
		c.grouped.Do(func() {
			members := make([]*Node, len(c.places))
			for k, place := range c.places {
				members[k] = g.Nodes[place]
			}
			for k, n := range group(members, g.does) {
				g.Nodes[c.places[k]] = n
			}
		})
	})
}

// group ties deleting mappings whose targets are tied by foreign keys, and returns the
// nodes in running order. A mapping that has to run between two members becomes one too.
func group(nodes []*Node, does func(*km.Mapping) Deeds) []*Node {
	deletes := func(m *km.Mapping) bool { return does(m).Deletes }
	parallel.Each(len(nodes), func(i int) { // each answer is remembered
		if len(nodes[i].Parents) > 0 {
			deletes(nodes[i].Mapping)
		}
	})
	children := map[*Node][]*Node{}
	place := make(map[*Node]int, len(nodes))
	for i, n := range nodes {
		place[n], n.Siblings = i, siblingsOf(n, does)
		for _, parent := range n.Parents {
			if !deletes(n.Mapping) {
				continue
			}
			parent.IsParent = true
			if deletes(parent.Mapping) && mayJoin(n) && mayJoin(parent) {
				children[parent] = append(children[parent], n)
			}
		}
	}
	if len(children) == 0 && !slices.ContainsFunc(nodes, func(n *Node) bool { return n.InCircle || n.Siblings != nil }) {
		return nodes
	}
	var sorted []*Node
	for _, members := range components(nodes, func(n *Node) []*Node { return slices.Concat(n.After, n.LaterParents, n.Siblings, children[n]) }) {
		slices.SortFunc(members, func(a, b *Node) int { return place[a] - place[b] })
		sorted = append(sorted, members...)
		if len(members) > 1 {
			join(members)
		}
	}
	return sorted
}

func siblingsOf(n *Node, does func(*km.Mapping) Deeds) []*Node {
	takesPart := func(m *Node) bool { return m.Scoped() && mayJoin(m) && does(m.Mapping).HandsOver }
	if len(n.sharing) < 2 || !takesPart(n) {
		return nil
	}
	var siblings []*Node
	for _, other := range n.sharing {
		if other != n && takesPart(other) && other.TargetRef.Connection.SameServer(n.TargetRef.Connection) {
			siblings = append(siblings, other)
		}
	}
	return siblings
}

func mayJoin(n *Node) bool { return n.Together == nil || *n.Together }

func join(members []*Node) {
	// The name must not depend on what else is in the graph, so it is the least of those that wait for no member.
	first := members[0]
	for _, n := range members {
		if n.Name < first.Name && !slices.ContainsFunc(n.After, func(other *Node) bool { return slices.Contains(members, other) }) {
			first = n
		}
	}
	targets := map[string]int{}
	for _, n := range members {
		n.Group = first.Name
		targets[n.TargetRef.Place()]++
	}
	for _, n := range members {
		n.optional = len(targets) == 1
		n.SharesTarget = targets[n.TargetRef.Place()] > 1
		n.Late = slices.ContainsFunc(n.After, func(earlier *Node) bool { return earlier.Group == n.Group && n.mustSee(earlier) })
		if !n.TargetRef.Connection.SameServer(first.TargetRef.Connection) {
			n.OrderProblems.Addf(n.Pos, "this mapping has to share a transaction with %s, "+
				"but it has another connection; say together: false", first.Name)
		}
	}
	for _, n := range members { // a late member has no flow table yet when the others look
		n.Siblings = slices.DeleteFunc(n.Siblings, func(sibling *Node) bool { return n.Late || sibling.Late })
	}
}

// mustSee reports whether the node's staging depends on what an earlier member of its group, or one before that, writes.
func (n *Node) mustSee(earlier *Node) bool {
	readsBesideTarget := n.Procedure != nil || slices.ContainsFunc(n.Sources, func(source km.Entry[km.Source]) bool {
		return source.Value.Ref.Connection.SameServer(n.TargetRef.Connection)
	})
	return earlier.Late || n.needs(earlier) && readsBesideTarget || n.SharesTarget && earlier.followsWriterOf(n.TargetRef.Place(), map[*Node]bool{})
}

// followsWriterOf reports whether the node, or a member of its group that it waits for, has a target.
func (n *Node) followsWriterOf(place string, seen map[*Node]bool) bool {
	seen[n] = true
	return n.TargetRef.Place() == place || slices.ContainsFunc(n.After, func(earlier *Node) bool {
		return earlier.Group == n.Group && !seen[earlier] && earlier.followsWriterOf(place, seen)
	})
}
