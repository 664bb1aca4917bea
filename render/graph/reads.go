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
}

func (w writerIndex) key(ref km.TableRef) [2]string {
	return [2]string{w.project.Database(ref.Connection), strings.ToLower(ref.Table)}
}

func indexWriters(project *km.Project, nodes []*Node, uses []km.Uses) writerIndex {
	w := writerIndex{project, make(map[[2]string][]write, len(nodes))}
	for i, n := range nodes {
		for _, named := range uses[i].Writes {
			written := []km.TableRef{named}
			if project.IsView(named) {
				written = append(written, project.Behind(named)...)
			}
			for _, ref := range written {
				w.writes[w.key(ref)] = append(w.writes[w.key(ref)], write{ref.Name(), n})
			}
		}
	}
	return w
}

// writing lists the nodes that write a table, or one that shows in it.
func (w writerIndex) writing(table km.TableRef) (writers []*Node) {
	for _, ref := range append(w.project.Behind(table), table) {
		for _, write := range w.writes[w.key(ref)] {
			if write.table.MayBe(ref.Name()) {
				writers = append(writers, write.by)
			}
		}
	}
	return writers
}

// need is a reason for a node to wait for a writer. Where two would close a cycle, that of the lower rank holds.
type need struct {
	node, writer *Node
	rank         int
}

// The ranks.
const (
	mappingReads = iota
	procedureReads
	procedureAmends // it writes a mapping's target, which that may have yet to create
	readsOwnTable
)

func (w writerIndex) needsOf(n *Node, uses km.Uses) (needs []need) {
	for _, table := range uses.Reads {
		writers, rank := w.writing(table), mappingReads
		if slices.Contains(writers, n) {
			rank = readsOwnTable
		} else if n.Procedure != nil {
			rank = procedureReads
		}
		for _, writer := range writers {
			needs = append(needs, need{n, writer, rank})
		}
	}
	for i := 0; n.Procedure != nil && i < len(uses.Writes); i++ {
		for _, writer := range w.writing(uses.Writes[i]) {
			if writer.Procedure == nil {
				needs = append(needs, need{n, writer, procedureAmends})
			}
		}
	}
	return slices.DeleteFunc(needs, func(need need) bool { return need.writer == n })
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
		n, writer := need.node, need.writer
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
