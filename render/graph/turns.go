package graph

import (
	"fmt"
	"slices"
	"strings"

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

// role is what a node does to a table. Those who write one take turns in this order, and its readers come before the last.
type role int

const (
	empties role = iota
	rebuilds
	fills
	amends
	drains
)

func roleOf(table km.TableRef, uses km.Uses) role {
	switch resets, adds := table.Among(uses.Resets), table.Among(uses.Fills); {
	case table.Among(uses.Drains) && adds: // it writes back what it has made of the rows
		return amends
	case table.Among(uses.Drains):
		return drains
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
	// doubt, if set, says why the other order might be meant.
	doubt string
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
				turn := need{node: n, earlier: other.by, rank: writesInTurn}
				if own == amends && other.role == fills && table.Among(uses.Thins) {
					turn.doubt = fmt.Sprintf("%s deletes rows of %s, and so may delete those that %s has just brought", n.Name, table, other.by.Name)
				}
				needs = append(needs, turn)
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
			needs = append(needs, need{node: n, earlier: write.by, rank: readsOwnTarget})
		case isOwn: // their roles decide
		case write.role == drains, write.role == empties && !isFed: // the rows have to be read first
			needs = append(needs, need{node: write.by, earlier: n, rank: mappingReads})
		case n.Procedure == nil:
			needs = append(needs, need{node: n, earlier: write.by, rank: mappingReads})
		default:
			needs = append(needs, need{node: n, earlier: write.by, rank: procedureReads})
		}
	}
	return needs
}
