package resolve

import (
	"errors"
	"slices"

	"km/km"
	"km/render/internal/templating"
)

// Declared is what the modules' km.Declarations come to for one mapping.
type Declared struct {
	Reloads, Appends, Recycles, NeedsEveryRow, InDatabase bool
}

// readDeclarations lets ODI's names of options speak for an IKM that declares nothing.
func (m *resolver) readDeclarations() {
	if m.setting.Declared != nil {
		m.Declared = *m.setting.Declared
		return
	}
	ikm := m.IKM.Declares
	m.Declared = Declared{
		Reloads:       m.holds(m.IKM, ikm.Reloads, m.ReloadOption() != ""),
		Appends:       m.holds(m.IKM, ikm.Appends, false),
		Recycles:      m.holds(m.IKM, ikm.Recycles, m.optionIs("RECYCLE_ERRORS", "true", "1")),
		NeedsEveryRow: m.holds(m.IKM, ikm.NeedsEveryRow, m.optionIs("DETECTION_STRATEGY", "NONE")),
		InDatabase:    m.holds(m.LKM, m.LKM.Declares.InDatabase, false),
	}
}

// holds evaluates a module's declaration.
func (m *resolver) holds(module *km.Module, condition km.Text, otherwise bool) bool {
	if !condition.Stated() {
		return otherwise
	}
	text, err := m.setting.Render(&m.Mapping, module, templating.AsCondition(condition), nil)
	problem, _ := errors.AsType[km.Problem](err)
	if problem.Code == km.CodeUndeclaredOption && condition.Pos.File != module.Pos.File {
		return otherwise // the module has removed the option that its parent asks about
	}
	m.problems.Add(condition.Pos, err)
	return text != ""
}

// ReloadOption names the IKM's option that is on and, in ODI, has the target emptied, or returns "".
func (m *Mapping) ReloadOption() string {
	for _, name := range []string{"TRUNCATE", "DELETE_ALL"} {
		if m.optionIs(name, "true", "1") {
			return name
		}
	}
	return ""
}

func (m *Mapping) optionIs(name string, values ...string) bool {
	option := m.Options[m.IKM].Get(name)
	return option != nil && slices.Contains(values, option.Value)
}
