package resolve

import (
	"km/km"
	"km/km/schema"
)

// On returns what a text is rendered for that stands alone on a connection, as a procedure's step or a query does.
func (m *Mapping) On(c *km.Connection) *Mapping {
	return &Mapping{
		Standalone: true, Written: m.Written, Project: m.Project, Connection: c, Dialect: c.Dialect,
		Target: &km.Model{Table: &schema.Table{Name: schema.Name{Schema: c.Schema}}}, Loads: []*Load{{Connection: c}},
		LKM: m.IKM, IKM: m.IKM, Options: m.Options,
	}
}

func (m *resolver) resolveProcedure() {
	m.Options, m.IKM = map[*km.Module]km.Map[km.Scalar]{}, m.Written.Procedure.Module
	m.settleOptions(m.IKM)
	m.Mapping = *m.On(m.Written.TargetRef.Connection)
}

// RenderQuery returns the text of a source that is a query.
func RenderQuery(project *km.Project, written *km.Mapping, source km.Source, setting Setting) (string, error) {
	bare := &Mapping{Written: written, Project: project, IKM: &km.Module{Name: "a query"}}
	return setting.Render(bare.On(source.Ref.Connection), bare.IKM, source.Query, nil)
}
