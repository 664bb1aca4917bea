package render

import (
	"slices"

	"km/km"
	"km/km/schema"
	"km/render/graph"
	"km/render/internal/helper"
	"km/render/internal/resolve"
)

// outline is what other mappings' plans depend on. It comes from rendering the
// mapping as if it stood alone, so it is the same whatever else exists or is selected.
type outline struct {
	graph.Deeds
	reloads, inserts bool
	deletesByFlag    bool // it removes the rows that its flow table flags D
}

func (r *Renderer) outline(m *km.Mapping) outline {
	return r.outlines.get(m, func() outline {
		if m.Procedure != nil {
			return outline{}
		}
		b := r.build(m, nil, (*builder).applyOnly)
		return outline{
			Deeds:   graph.Deeds{Deletes: b.deletes, HandsOver: b.touchesD && b.ScopeFollowsSource},
			reloads: b.Mapping != nil && b.Reloads, inserts: b.inserts, deletesByFlag: b.deletes && b.touchesD,
		}
	})
}

// parentFlows lists the flow tables whose rows reach a foreign key's parent in this mapping's transaction.
func (b *builder) parentFlows(key *schema.ForeignKey) []helper.ParentFlow {
	place := b.Connection.Ref(key.Parent).Place()
	var flows []helper.ParentFlow
	add := func(m *resolve.Mapping, does outline) {
		if m != nil && m.Written.TargetRef.Place() == place && m.Stages(key.ParentColumns) {
			flows = append(flows, helper.ParentFlow{
				Table: m.Work.Flow.SQL(b.Dialect), Own: m == b.Mapping, Deletes: does.Deletes, Reloads: does.reloads && !m.Written.Scoped(),
			})
		}
	}
	add(b.Mapping, outline{Deeds: graph.Deeds{Deletes: b.deletes}, reloads: b.Reloads})
	for _, parent := range b.node.Parents {
		if b.node.Group == "" || parent.Group != b.node.Group || parent.TargetRef.Place() != place {
			continue
		}
		add(b.fellow(parent), b.renderer.outline(parent.Mapping))
	}
	return slices.Compact(flows)
}

// siblingFlows lists the flow tables of the group's other mappings that feed the target by scope.
func (b *builder) siblingFlows() []string {
	var flows []string
	for _, sibling := range b.node.Siblings {
		if m := b.fellow(sibling); m != nil && slices.Equal(m.Key, b.Key) {
			flows = append(flows, m.Work.Flow.SQL(b.Dialect))
		}
	}
	return flows
}

// fellow resolves another member of the group. Its mistakes are its own to report, and give nil.
func (b *builder) fellow(n *graph.Node) *resolve.Mapping {
	if _, known := b.fellows[n]; !known {
		b.fellows[n], _ = resolve.Resolve(b.Project, n.Mapping, b.renderer.setting(n, b.engine))
	}
	return b.fellows[n]
}
