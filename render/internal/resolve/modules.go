package resolve

import (
	"cmp"
	"slices"
	"strings"

	"km/internal/base/suggest"
	"km/km"
)

func (m *resolver) loadModules() {
	m.Options = map[*km.Module]km.Map[km.Scalar]{}
	m.IKM, m.CKM = m.module(m.Written.IKM, km.IKM), m.module(m.Written.CKM, km.CKM)
	m.LKM = m.module(km.Text{Value: cmp.Or(m.Written.LKM.Value, copyingLKM), Pos: m.Written.LKM.Pos}, km.LKM)
	if !m.ok() {
		return
	}
	known := slices.Concat(m.IKM.Options.Names(), m.CKM.Options.Names(), m.LKM.Options.Names())
	for _, entry := range m.Written.Options {
		if !slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(name, entry.Name) }) {
			m.report(entry.Pos, km.CodeUndeclaredOption, "none of %s, %s and %s has an option %q%s",
				m.LKM.Name, m.IKM.Name, m.CKM.Name, entry.Name, suggest.Hint(entry.Name, known))
		}
	}
}

// module loads a module, and settles its options.
func (m *resolver) module(name km.Text, kind km.ModuleKind) *km.Module {
	pos := cmp.Or(name.Pos, m.Written.Pos)
	module, err := m.Project.Module(name.Value)
	if err != nil {
		m.problems.Add(pos, err)
		return nil
	}
	if module.Kind != kind {
		m.problems.Addf(pos, "%s is of kind %s, not %s", module.Name, module.Kind, kind)
	}
	m.settleOptions(module)
	return module
}

// settleOptions gives each option the mapping's value, else the project's, else its own.
func (m *resolver) settleOptions(module *km.Module) {
	var err error
	values := make(km.Map[km.Scalar], len(module.Options))
	for i, option := range module.Options {
		value := option.Value.Default
		given := m.Written.Options.Get(option.Name)
		// A default for all mappings is not meant to wipe a table that keeps its past.
		if given == nil && (option.Name != "DELETE_ALL" || module.Behaviour != "history" && module.Behaviour != "soft-delete") {
			given = m.Project.Defaults.Options.Get(option.Name)
		}
		if given != nil {
			if value, err = option.Value.Accept(*given); err != nil {
				m.problems.Addf(given.Pos, "option %s of %s %s", option.Name, module.Name, err)
			}
		}
		values[i] = km.Entry[km.Scalar]{Name: option.Name, Value: value}
	}
	m.Options[module] = values
}

func (m *resolver) optionPos(value km.Scalar) km.Pos {
	if value.Pos.Embedded() {
		return cmp.Or(m.Written.IKM.Pos, m.Written.Pos)
	}
	return value.Pos
}
