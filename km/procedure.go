package km

import (
	"slices"

	"km/km/plan"
)

// Procedure is ordered steps of SQL that run as a task beside the mappings.
type Procedure struct {
	Description string        `yaml:"description" doc:"What the procedure is for."`
	Connection  Text          `yaml:"connection" doc:"Where its steps run, and where its lock and its history are."`
	DependsOn   []Text        `yaml:"depends_on" doc:"Mappings and procedures that have to finish first."`
	Reads       []Text        `yaml:"reads" doc:"Tables that it reads although its SQL does not show them, as CONNECTION.TABLE."`
	Writes      []Text        `yaml:"writes" doc:"The same for those that it writes."`
	Tags        []string      `yaml:"tags" doc:"Words to select it by, as tag:WORD."`
	Options     Map[Option]   `yaml:"options" doc:"What the options under defaults in km.yaml can set."`
	Fragments   Map[Fragment] `yaml:"fragments" doc:"Named pieces of SQL for include."`
	Steps       []Step        `yaml:"steps" doc:"The steps. Those that state no phase share one transaction."`

	// Module holds the steps, in running order, and Stated the tables of Reads and Writes.
	Module *Module
	Stated Uses
}

// WithTargets leaves the procedures out of a list.
func WithTargets(mappings []*Mapping) []*Mapping {
	return slices.DeleteFunc(slices.Clone(mappings), func(m *Mapping) bool { return m.Procedure != nil })
}

// procedureKind is the kind of a Procedure's Module.
const procedureKind ModuleKind = "procedure"

func (p *Project) readProcedure(file string) *Mapping {
	written := &Procedure{}
	m := &Mapping{Name: stem(file), Pos: Pos{file, 1}, Procedure: written, Problems: readYAML(p.files, file, written)}
	m.Description, m.DependsOn, m.Tags = written.Description, written.DependsOn, written.Tags
	switch {
	case len(m.Problems) > 0:
	case !written.Connection.Stated():
		m.Problems.Addf(m.Pos, "the procedure has no connection")
	case len(written.Steps) == 0:
		m.Problems.Addf(m.Pos, "the procedure has no steps")
	default:
		written.settle(p, m)
	}
	return m
}

func (w *Procedure) settle(p *Project, m *Mapping) {
	connection := func(name Text) *Connection {
		c, err := p.Connection(name.Value)
		m.Problems.Add(name.Pos, err)
		return c
	}
	tables := func(names []Text) (refs []TableRef) {
		for _, name := range names {
			ref, err := p.Table(name.Value)
			m.Problems.Add(name.Pos, err)
			refs = append(refs, ref)
		}
		return refs
	}
	m.TargetRef.Connection, w.Stated = connection(w.Connection), Uses{Reads: tables(w.Reads), Writes: tables(w.Writes)}
	w.Module = &Module{Name: m.Name, Pos: m.Pos, Kind: procedureKind, Options: w.Options, Fragments: w.Fragments, Steps: w.Steps}
	m.Problems = append(m.Problems, w.Module.inherit(p.Module)...)
	for _, step := range w.Module.Steps {
		if step.SourceConnection.Stated() {
			connection(step.SourceConnection)
		}
		if step.Connection.Stated() && connection(step.Connection) != m.TargetRef.Connection && step.Phase == plan.Apply {
			m.Problems.Addf(step.Connection.Pos, "step %q cannot share the transaction on %s; say phase: prepare or phase: finish",
				step.Name, w.Connection)
		}
	}
}
