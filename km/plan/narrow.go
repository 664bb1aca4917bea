package plan

import (
	"slices"
	"time"

	"km/km/dialect"
)

// The binds of a plan with Marks. The first four are ids of transactions.
const (
	SourceMark  = "KM_SOURCE_MARK" // a source row that is older has not changed
	TargetMark  = "KM_TARGET_MARK"
	NextMark    = "KM_NEXT_MARK"     // the target's, for the next run
	OwnWrites   = "KM_OWN_WRITES"    // the run whose rows in the target count as unchanged
	OpenPlaces  = "KM_OPEN_PLACES"   // the target rows that the last run left different
	MissedRows  = "KM_MISSED_PLACES" // the unchanged source rows that have to be read all the same
	PlaceColumn = "KM_PLACE"         // in a query for keys, set on such a row
)

// The binds of a plan with a Watermark.
const (
	WindowStart = "KM_WINDOW_START"
	WindowEnd   = "KM_WINDOW_END"
	RetryFirst  = "KM_RETRY_FIRST"
	RetryLast   = "KM_RETRY_LAST"
)

// The limits of marks.
const (
	// MarksLife is how long after a full comparison they are relied on.
	MarksLife = 7 * 24 * time.Hour
	// MaxOpenRows is how many target rows may stay different from their source rows.
	MaxOpenRows = 10_000
)

// Marks lets a run tell from the tables themselves which rows were written since the last one.
type Marks struct {
	// Decides is set where, if none was, only the steps on Both paths are left to run.
	Decides bool
	// Deletes is set where the keys that only the target has are wanted, and then leave it.
	Deletes bool
	// FillsAlike is set where the direct path writes every column that is compared.
	FillsAlike bool

	Source, Target MarkedTable
	// Known returns the work table's rows, those of them that the target has a row for, and the vanished keys that it has one for.
	Known Statement
	// Written returns the transaction's id, and how many rows it has written to the target. Staged counts those whose keys are staged.
	Written, Staged Statement
	// Open returns how many staged keys still differ, how many of them have a target row, and the places of those rows.
	Open Statement
}

// MarkedTable holds the queries about one side.
type MarkedTable struct {
	// State returns the oldest transaction that is open and the next to begin, a hash of when the server started,
	// one of the table's definition, and why the table can have no marks, or NULL.
	State Statement
	// Count returns the rows, and those of them that are newer than the mark.
	Count Statement
}

// Watermark lets a run read only the source rows from some value of a column on.
type Watermark struct {
	Column string // as the mapping has it
	// Basis is equal for two plans that read the same rows, given the same values of the Variables.
	Basis     string
	Variables []string
	Kind      dialect.Kind // or Unknown
	Overlap   Overlap
	// Once is set where no key tells a row that was loaded, so that none may be read twice.
	Once bool

	// Highest returns the highest value: of all, from WindowStart on, or up to WindowEnd.
	Highest, HighestSince, HighestUpTo Statement
	AnyRow                             Statement // returns a row unless the scope is empty
	CountAll, CountNulls               Statement // of the source
	// Rejected, where the error table shows the column, returns the lowest and the highest value
	// that this attempt rejected, and how many of its rows have lost theirs. RejectedKind is their kind.
	Rejected     Statement
	RejectedKind dialect.Kind
}

// ReadMarks decides by the plan's Marks whether the run is Narrowed.
type ReadMarks struct{ Statement }

// ReadWatermark does so by its Watermark.
type ReadWatermark struct{ Statement }

// CompareKeys finds the keys that only the target has, and keeps them for a Stage. Its rows are the source's that are still to be read.
type CompareKeys struct {
	Source        Source
	Target        Statement
	KeepsVanished bool
}

// Statements puts the source first.
func (c CompareKeys) Statements() []Statement { return []Statement{c.Source.Statement, c.Target} }

// DropMarks makes a plan always read all of its tables.
func (p *Plan) DropMarks() {
	p.Marks, p.Steps = nil, slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool {
		_, reads := s.Action.(ReadMarks)
		return reads
	})
}
