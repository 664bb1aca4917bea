package graph

import (
	"slices"
	"strings"

	"km/internal/base/parallel"
	"km/km"
	"km/km/schema"
)

// writerIndex finds the mappings and procedures that write a table, whose name SQL may give with or without its schema.
type writerIndex struct {
	project *km.Project
	writes  map[[2]string][]write // by database and lower-case table
}

type write struct {
	table schema.Name
	by    *Node
	role  role
}

// role is what a node does to a table. Those who write one take turns in this order, and its readers come behind them.
type role int

const (
	empties role = iota
	rebuilds
	fills
	amends
)

func roleOf(table km.TableRef, uses km.Uses) role {
	switch resets, adds := table.Among(uses.Resets), table.Among(uses.Fills); {
	case resets && adds:
		return rebuilds
	case resets:
		return empties
	case adds:
		return fills
	}
	return amends
}

func (w writerIndex) key(ref km.TableRef) [2]string {
	return [2]string{w.project.Database(ref.Connection), strings.ToLower(ref.Table)}
}

func indexWriters(project *km.Project, nodes []*Node, uses []km.Uses) writerIndex {
	w := writerIndex{project, make(map[[2]string][]write, len(nodes))}
	for i, n := range nodes {
		for _, named := range uses[i].Writes {
			written := []km.TableRef{named}
			if project.IsView(named) && n.Procedure == nil {
				written = append(written, project.Behind(named)...)
			}
			for _, ref := range written {
				w.writes[w.key(ref)] = append(w.writes[w.key(ref)], write{ref.Name(), n, roleOf(named, uses[i])})
			}
		}
	}
	return w
}

func (w writerIndex) writing(table km.TableRef) []write {
	return slices.DeleteFunc(slices.Clone(w.writes[w.key(table)]), func(write write) bool { return !write.table.MayBe(table.Name()) })
}

// need is a reason for a node to wait for another. Where two would close a cycle, that of the lower rank holds.
type need struct {
	node, earlier *Node
	rank          int
}

// The ranks.
const (
	mappingReads = iota
	procedureReads
	writesInTurn
	readsOwnTarget
)

func (w writerIndex) needsOf(n *Node, uses km.Uses) (needs []need) {
	for _, named := range uses.Reads {
		for _, table := range append(w.project.Behind(named), named) {
			needs = append(needs, readersNeeds(n, w.writing(table))...)
		}
	}
	for _, table := range uses.Writes {
		own := roleOf(table, uses)
		for _, other := range w.writing(table) {
			if other.role < own || other.role == own && n.Procedure != nil && other.by.Procedure == nil { // the mapping may have yet to create it
				needs = append(needs, need{n, other.by, writesInTurn})
			}
		}
	}
	return slices.DeleteFunc(needs, func(need need) bool { return need.earlier == need.node })
}

// readersNeeds orders a node and those who write a table that it reads.
func readersNeeds(n *Node, writes []write) (needs []need) {
	isOwn := slices.ContainsFunc(writes, func(write write) bool { return write.by == n })
	isFed := slices.ContainsFunc(writes, func(write write) bool { return write.role == fills || write.role == rebuilds })
	for _, write := range writes {
		switch {
		case isOwn && n.Procedure == nil && write.by.Procedure == nil:
			needs = append(needs, need{n, write.by, readsOwnTarget})
		case isOwn: // their roles decide
		case write.role == empties && !isFed: // others bring its rows, and they have to be read first
			needs = append(needs, need{write.by, n, mappingReads})
		case n.Procedure == nil:
			needs = append(needs, need{n, write.by, mappingReads})
		default:
			needs = append(needs, need{n, write.by, procedureReads})
		}
	}
	return needs
}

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
	for _, need := range needs {
		n, writer := need.node, need.earlier
		if !slices.Contains(n.After, writer) {
			if !mayWait(n, writer, children) {
				continue
			}
			n.After = append(n.After, writer)
		}
		if !slices.Contains(n.readsFrom, writer) {
			n.readsFrom = append(n.readsFrom, writer)
		}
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
