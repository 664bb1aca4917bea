package helper

import (
	"fmt"
	"slices"
	"strings"
)

// standalone names the helpers that need no target, and so serve a procedure or a query too.
var standalone = strings.Fields(`table as where allOf include option getOption getUserExit sqlLiteral sqlName splitAssignments
	getInfo getSession getContext getDataType getObjectName getObjectShortName getSchemaName
	getObjectNameDefaultPSchema getSchemaNameDefaultPSchema getNbInsert getNbUpdate getNbDelete getNbErrors getNbRows
	getSqlQuotedString parseInt length indexOf lastIndexOf substring`)

func (e *Engine) admit(called []string) error {
	if e.current.Mapping == nil || !e.current.Standalone {
		return nil
	}
	for _, name := range called {
		if e.functions[name] != nil && !slices.Contains(standalone, name) {
			return fmt.Errorf(`%s is a helper for modules; here, name a table with {{table "CONNECTION.TABLE"}}`, name)
		}
	}
	return nil
}

// table spells a table in the current context.
func (s *Scope) table(name string) (string, error) {
	sql, ref, err := s.Project.TableSQL(name)
	if err != nil {
		return "", err
	}
	s.engine.Included.Tables = append(s.engine.Included.Tables, ref)
	return sql, ref.CheckReach(s.here())
}
