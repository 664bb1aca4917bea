package postgres

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"km/internal/base/sqlscan"
	"km/km/dialect"
	"km/km/schema"
	"km/runner/driver"
)

// policies sorts the names of tables under row security. The session has row_security off, so the server refuses a
// statement that a policy applies to. That is lifted for one whose tables all show the login every row.
type policies struct{ open, hiding map[schema.Name]bool }

// A table hides nothing if one permissive policy for SELECT is plain true, and so is each restrictive one.
// A view may read any table, and with its owner's policies.
const policiesQuery = `with applying as (
  select polrelid, polpermissive, pg_catalog.pg_get_expr(polqual, polrelid) = 'true' as always from pg_catalog.pg_policy
  where polcmd in ('r', '*') and exists (
    select from pg_catalog.unnest(polroles) r where case when r = 0 then true else pg_catalog.pg_has_role(r, 'usage') end))
select relname, (select nspname from pg_catalog.pg_namespace n where n.oid = relnamespace),
  exists (select from applying where polrelid = c.oid and polpermissive and always)
  and not exists (select from applying where polrelid = c.oid and not polpermissive and not always)
from pg_catalog.pg_class c where relrowsecurity and pg_catalog.row_security_active(oid);
with recursive reading (oid) as (
  select oid from pg_catalog.pg_class where relrowsecurity
  union
  select ev_class from reading join pg_catalog.pg_depend on refobjid = reading.oid and classid = 'pg_catalog.pg_rewrite'::regclass
  join pg_catalog.pg_rewrite r on r.oid = objid)
select relname, (select nspname from pg_catalog.pg_namespace n where n.oid = relnamespace), false
from reading join pg_catalog.pg_class using (oid) where relkind = 'v'`

func (c *conn) learnPolicies(ctx context.Context) error {
	results, err := c.ask(ctx, policiesQuery)
	if err != nil {
		return err
	}
	c.policies = policies{open: map[schema.Name]bool{}, hiding: map[schema.Name]bool{}}
	for _, row := range slices.Concat(results...) {
		sort := c.policies.hiding
		if row[2] == "t" {
			sort = c.policies.open
		}
		sort[schema.Name{Table: row[0]}], sort[schema.Name{Schema: row[1], Table: row[0]}] = true, true
	}
	return nil
}

func (p policies) hideNothingFrom(sql string) bool {
	tokens, _ := sqlscan.Scan(dialect.Postgres, sql) // it has been scanned before
	tables := driver.PossibleTables(dialect.Postgres, tokens)
	return slices.ContainsFunc(tables, func(name schema.Name) bool { return p.open[name] }) &&
		!slices.ContainsFunc(tables, func(name schema.Name) bool { return p.hiding[name] })
}

// forStatement runs an exchange that sends one of the caller's statements.
func (c *conn) forStatement(ctx context.Context, sql string, exchange func() error) error {
	err := c.withSettings(ctx, func() error {
		// It is set each time, because a rollback may have brought an earlier value back.
		if len(c.policies.open) > 0 && c.status != aborted {
			set := "set row_security = "
			if c.pooler != nil {
				set = "set local row_security = "
			}
			if _, err := c.askAsIs(ctx, set+strconv.FormatBool(c.policies.hideNothingFrom(sql))); err != nil {
				return err
			}
		}
		return exchange()
	})
	if refusal, ok := errors.AsType[*driver.Error](err); ok && strings.Contains(refusal.Message, "affected by row-level security") {
		refusal.Hint = driver.RowSecurityHint("BYPASSRLS")
	}
	return err
}

// run sends a request for one of the caller's statements, and passes its replies to handle.
func (c *conn) run(ctx context.Context, sql string, r request, handle handler) error {
	return c.forStatement(ctx, sql, func() error { return c.roundTrip(ctx, r.withHints(sql), handle) })
}
