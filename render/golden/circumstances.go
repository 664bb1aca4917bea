package golden

import "km/km/plan"

// wording says when a step runs: short for an outline, and long for its SQL.
type wording struct{ short, long string }

// circumstances has the words for a step that runs only under each of them, or never.
var circumstances = []struct {
	is          plan.Circumstances
	only, never wording
}{
	{
		is:    plan.Narrowed,
		only:  wording{"if only changes are read", "Only if the run reads just the changed rows."},
		never: wording{"if all rows are read", "Only if the run reads all rows."},
	},
	{
		is:    plan.SourceKey,
		only:  wording{"if the source enforces the key", "Only if a constraint of the source keeps the key unique."},
		never: wording{"unless the source enforces the key", "Only if no constraint of the source keeps the key unique."},
	},
	{
		is:    plan.InDoubt,
		only:  wording{"if the target is in doubt", "Only if others have written the target, or the last run left rows different."},
		never: wording{"if keys have vanished", "Only if the target is as the last run left it, and the counts show that keys have vanished."},
	},
}
