package resolve

import (
	"fmt"

	"km/km"
	"km/km/dialect"
	"km/km/schema"
)

// resolveKey finds the update key. One that the mapping states has to be usable;
// the primary key that serves otherwise matters only to a module that asks for it.
func (m *resolver) resolveKey() {
	names := m.Written.Key
	if len(names) == 0 {
		for _, name := range m.Target.PrimaryKey.Columns {
			names = append(names, km.Text{Value: name, Pos: m.Written.Target.Pos})
		}
	}
	m.NoKey = km.Problem{Pos: m.Written.Target.Pos, Code: km.CodeNoKey,
		Message: fmt.Sprintf("%s has no primary key; name the columns that identify a row with key: [COLUMN], "+
			"or have it reloaded with keyless: true", m.Written.TargetRef)}
	var key []*Column
	for _, name := range names {
		c := m.targetColumn(name)
		if c == nil {
			return
		}
		if c.IsEffectiveDate() { // it tells apart the versions of one key
			continue
		}
		if code, why := c.unfitForKey(); why != "" {
			m.NoKey = km.Problem{Pos: name.Pos, Code: code,
				Message: fmt.Sprintf("key column %s %s, so it cannot match a source row with a target row; name a business key with key: [COLUMN]",
					c.Name, why)}
			if len(m.Written.Key) > 0 {
				m.problems = append(m.problems, m.NoKey)
			}
			return
		}
		key = append(key, c)
	}
	for _, c := range key {
		if !c.Key {
			c.Key, c.Update, c.Compare = true, c.Update && c.hasSpellings(), c.Compare && c.hasSpellings()
			m.Key = append(m.Key, c.Name)
		}
	}
}

// hasSpellings reports whether the database may take different values for one key, as it does with citext or NOCASE.
// Such a key is compared and updated like any column, so that the target gets the source's spelling.
func (c *Column) hasSpellings() bool {
	return c.Collation != "" || c.Type.Kind == dialect.Other && c.Type.Dialect == dialect.Postgres
}

func (c *Column) unfitForKey() (code, why string) {
	switch {
	case c.Draws:
		return km.CodeSequenceInKey, "comes from a sequence"
	case !c.Mapped && c.Identity != schema.NoIdentity:
		return km.CodeSequenceInKey, "is an identity column that the source does not supply"
	case !c.Mapped:
		return km.CodeNoKey, "has no source column"
	case c.OnTarget:
		return km.CodeNoKey, "is filled on the target"
	case !c.Insert:
		return km.CodeNoKey, "is left out of inserts"
	case c.Type.Large:
		return km.CodeNoKey, "is a LOB"
	}
	return "", ""
}

// keylessIKM serves a mapping that says keyless: true and has no key.
const keylessIKM = "reload"

func (m *resolver) reloadIfKeyless() {
	switch {
	case !m.Written.Keyless || len(m.Key) > 0 || !m.ok() || m.IKM.Behaviour == "append":
	case len(m.IKM.Fills) > 0:
		m.problems.Addf(m.Written.Target.Pos, "%s has no key, and a reload would lose what %s keeps of the past", m.Written.TargetRef, m.IKM.Name)
	default:
		m.IKM = m.module(km.Text{Value: keylessIKM}, km.IKM)
	}
}
