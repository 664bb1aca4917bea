package runner

import (
	"context"
	"slices"
	"strings"

	"km/km/schema"
	"km/runner/internal/guard"
	"km/runner/internal/state"
)

// checkColumns stops a task where a column that the last run loaded has lost its counterpart, and names any other that has none, once.
func (t *task) checkColumns(ctx context.Context) error { return t.compareColumns(ctx, t.store) }

// foreseeColumns is checkColumns for a preview, which makes none of km's own tables.
func (t *task) foreseeColumns(ctx context.Context) error {
	if now := t.plan.Unmatched; now.Target == nil && now.Source == nil {
		return nil
	}
	store, err := t.storeIfThere(ctx)
	if err != nil {
		return err
	}
	return t.noteRefusal(t.compareColumns(ctx, store))
}

func (t *task) compareColumns(ctx context.Context, store *state.Store) error {
	now := t.plan.Unmatched
	if now.Target == nil && now.Source == nil {
		return nil
	}
	last, err := t.lastSuccess(ctx, store)
	if err != nil {
		return err
	}
	loaded := func(name string) bool {
		return slices.ContainsFunc(last.Loaded, func(other string) bool { return strings.EqualFold(name, other) })
	}
	unnamed := those(now.Target, func(name string) bool {
		return !slices.Contains(last.Unmatched.Target, name) && t.plan.Target.Column(name).Identity == schema.NoIdentity
	})
	unread := those(now.Source, func(name string) bool { return !slices.Contains(last.Unmatched.Source, name) })
	if unread != "" {
		unread = ", and nothing reads the source's " + unread
	}
	const remedy = "; under columns, give it an expression or skip: true, or give `km sync` --skip"
	switch lost, dropped := those(now.Target, loaded), those(now.Source, loaded); {
	case lost != "":
		return guard.Refusef("the last run loaded column %s, which now has no source%s%s", lost, unread, remedy)
	case dropped != "" && unnamed != "":
		return guard.Refusef("the last run loaded column %s, which the target no longer has, and its new column %s has no source%s",
			dropped, unnamed, remedy)
	case dropped != "":
		t.warnf("the last run loaded column %s, which the target no longer has", dropped)
	case unnamed != "":
		t.warnf("nothing fills column %s%s", unnamed, unread)
	}
	return nil
}

// those spells the names that pass a test.
func those(names []string, test func(string) bool) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !test(name) }), ", ")
}
