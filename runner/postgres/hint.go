package postgres

import (
	"slices"
	"strings"
)

// noNestedLoops asks in a statement's text for what PostgreSQL offers only as a setting.
const noNestedLoops = "/*+ km_no_nested_loops */"

// withHints puts a statement's settings around its request, in the same transaction, so that a failure takes them back too.
// A loop that cannot be avoided then seems to cost so much that the server would compile it.
func (r request) withHints(sql string) request {
	if !strings.Contains(sql, noNestedLoops) {
		return r
	}
	set := func(value string) request {
		return execute("do $$ begin set local enable_nestloop to "+value+"; set local jit to "+value+"; end $$", 0)
	}
	return slices.Concat(set("off"), r[:len(r)-1], set("default")).synced()
}
