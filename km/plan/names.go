package plan

import (
	"maps"
	"slices"
	"strings"
)

// The values that every run supplies.
const (
	RunID     = "KM_RUN_ID"
	RunTime   = "KM_RUN_TIME"
	AttemptID = "KM_ATTEMPT_ID"
)

// Error is why a run failed, in the failure phase. It has at most ErrorLength characters, which any database can bind.
const (
	Error       = "KM_ERROR"
	ErrorLength = 1000
)

// TotalNamed returns the counter whose total so far a statement can use under a name, or "".
func TotalNamed(name string) Counter { return totalNames[name] }

// TotalNames lists those names.
func TotalNames() []string { return slices.Sorted(maps.Keys(totalNames)) }

var totalNames = map[string]Counter{
	"KM_READ": Read, "KM_INSERTED": Inserted, "KM_UPDATED": Updated, "KM_DELETED": Deleted, "KM_REJECTED": Rejected,
}

// IsRunValue reports whether the run itself supplies the value of that name.
func IsRunValue(name string) bool {
	return name == RunID || name == RunTime || name == AttemptID || name == Error || TotalNamed(name) != ""
}

// The columns, and binds, that km adds to a row on its way to the target.
const (
	ReasonColumn   = "KM_REASON"   // why a value did not fit
	ValueColumn    = "KM_VALUE"    // the text of that value
	VanishedColumn = "KM_VANISHED" // set on a key that the source no longer has
)

// ReasonLength is the size of ReasonColumn, which is that of ODI_ERR_MESS.
const ReasonLength = 250

// NextValue ends the name of a bind or paste that draws from a sequence.
const NextValue = "_NEXTVAL"

// IsNextValue reports whether a bind or paste has the name of one that draws from a sequence.
func IsNextValue(name string) bool { return strings.HasSuffix(strings.ToUpper(name), NextValue) }

// CountBind is the bind in a Sequence's statements.
const CountBind = "KM_COUNT"

// IsOwnTable reports whether a name is that of a work, error or state table.
func IsOwnTable(name string) bool {
	name = strings.ToUpper(name)
	return strings.HasSuffix(name, "SNP_CHECK_TAB") ||
		slices.Contains([]string{"KM_FORMAT", "KM_LOCKS", "KM_TARGETS", "KM_RUNS", "KM_SEQUENCES"}, name) ||
		strings.Contains(name, "C$_") || strings.Contains(name, "I$_") || strings.Contains(name, "E$_")
}

var ownColumns = []string{
	"IND_UPDATE", "KM_COPIES", "KM_TALLY", ReasonColumn, ValueColumn, VanishedColumn, "ODI_ROW_ID", "ODI_ERR_TYPE",
	"ODI_ERR_MESS", "ODI_CHECK_DATE", "ODI_ORIGIN", "ODI_CONS_NAME", "ODI_CONS_TYPE", "ODI_PK", "ODI_SESS_NO",
}

// IsOwnColumn reports whether a name is one that km's work and error tables need for themselves.
func IsOwnColumn(name string) bool {
	return strings.Contains(name, "_") &&
		slices.ContainsFunc(ownColumns, func(own string) bool { return len(own) == len(name) && strings.EqualFold(own, name) })
}
