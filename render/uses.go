package render

import (
	"slices"

	"km/internal/base/sqlscan"
	"km/km"
	"km/km/schema"
	"km/render/graph"
	"km/render/internal/resolve"
)

// Uses lists the tables that a mapping or a procedure names, as far as it can be rendered.
func (r *Renderer) Uses(m *km.Mapping) km.Uses {
	return r.uses.get(m, func() km.Uses {
		if m.Procedure != nil {
			return r.build(m, nil, (*builder).load).uses
		}
		uses := r.project.UsesOf(m)
		for _, source := range m.Sources {
			inQuery := r.UsesOfQuery(m, source.Value)
			uses.Reads, uses.Spelled = append(uses.Reads, inQuery.Reads...), append(uses.Spelled, inQuery.Spelled...)
		}
		return uses
	})
}

// UsesOfQuery is Uses for one source. It is empty for a table.
func (r *Renderer) UsesOfQuery(m *km.Mapping, source km.Source) km.Uses {
	if !source.Query.Stated() {
		return km.Uses{}
	}
	engine := r.borrowEngine()
	defer r.returnEngine(engine)
	sql, _ := resolve.RenderQuery(r.project, m, source, r.setting(&graph.Node{Mapping: m}, engine)) // rendering the mapping reports it
	spelled := engine.Included.Tables
	return km.Uses{Reads: withoutRepeats(slices.Concat(spelled, source.Ref.Connection.NamedIn(sql))), Spelled: spelled}
}

func withoutRepeats(refs []km.TableRef) []km.TableRef {
	seen := map[string]bool{}
	return slices.DeleteFunc(refs, func(ref km.TableRef) bool {
		repeated := seen[ref.Place()]
		seen[ref.Place()] = true
		return repeated
	})
}

// noteUses adds the tables of one statement to those of the procedure.
func (b *builder) noteUses(sent statement) {
	on, uses := b.Project.Connections.Get(sent.Connection), &b.uses
	note := func(table schema.Name, lists ...*[]km.TableRef) {
		for i := 0; i < len(lists) && table.Table != ""; i++ {
			*lists[i] = append(*lists[i], on.Refs([]schema.Name{table})...)
		}
	}
	for _, move := range sent.parsed.Moves() {
		note(move.To.Table, &uses.Fills)
		if move.From == (sqlscan.Place{Table: move.From.Table}) && move.To == (sqlscan.Place{}) {
			note(move.From.Table, b.emptied(on.Ref(move.From.Table)))
		}
	}
	for _, part := range sent.parsed.Parts() {
		switch inserts, _, _ := verbsOf(part); {
		case len(part.Tokens) == 0:
		case part.Defines().Table != "":
			note(part.Defines(), &uses.Writes, &uses.Resets, &uses.Fills)
			if part.Tokens[0].Is("refresh") {
				note(part.Defines(), &uses.Reads) // and so what is behind it
			}
		case part.Tokens[0].Is("create"):
			note(part.Table, &uses.Writes, &uses.Resets, &uses.Fills)
		case inserts:
			note(part.Table, &uses.Fills)
		case part.Kind == sqlscan.Delete && part.Condition() == "" && len(part.Reads()) == 1:
			note(part.Table, b.emptied(on.Ref(part.Table)))
		case part.Kind == sqlscan.Delete:
			note(part.Table, &uses.Thins)
		}
		uses.Reads = append(uses.Reads, on.Refs(part.Reads())...)
	}
	uses.Writes, uses.Spelled = append(uses.Writes, on.Refs(written(sent.parsed))...), append(uses.Spelled, sent.included.Tables...)
	for _, table := range sent.included.Tables { // as in a call, or in DDL that changes no rows
		if !table.Among(uses.Writes) {
			uses.Reads = append(uses.Reads, table)
		}
	}
}

// emptied returns the list for a table that is emptied at this point of the procedure.
func (b *builder) emptied(table km.TableRef) *[]km.TableRef {
	if table.Among(b.uses.Reads) && !table.Among(b.uses.Resets) {
		return &b.uses.Drains
	}
	return &b.uses.Resets
}
