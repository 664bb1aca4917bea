package dialect

import "time"

// databases has one value for each supported database, from the file of its name.
var databases = []*database{&oracle, &postgres, &sqlite}

// database is all that the rest of this package knows about one kind of database.
// A function that is nil, unless said otherwise, has no exception to make.
type database struct {
	dialect Dialect
	title   string   // as a message spells it
	schemes []string // of its URLs

	isFile              bool // its URL is a path
	oneWriter           bool
	undoesDDL           bool
	hasSequences        bool
	hasSchemas          bool
	hasLinks            bool
	partitionsAreTables bool
	grantsSchemas       bool
	samplesTables       bool
	stampsRows          bool
	shellSubstitutes    bool // its shell takes &NAME for a variable, even in quotes

	tableAliasWord   string
	clockFunction    string
	retype           string // a format for what follows ALTER TABLE to change a type; it takes the column and the type
	dropSuffix       string // what makes a drop final
	sessionSettings  []string
	errorCodes       map[string][]int
	dropCascade      string // what also drops the foreign keys that refer to a table
	systemSchemas    []string
	generatedSuffix  string
	noRows           string
	lockTable        string
	oneRowTable      string
	usersRoutines    string
	sequenceRight    string
	grantSequencesOf string // a format that takes a table and a login, as literals
	existsCodes      []int  // those of a CREATE that finds its table or index, where there is no IF NOT EXISTS

	names   nameRules
	types   typeRules
	text    textRules
	numbers numberRules
	times   timeRules
}

type letterCase uint8

const (
	asWritten letterCase = iota
	upperCase
	lowerCaseASCII
)

type nameRules struct {
	limit         int // in bytes
	foldsTo       letterCase
	ignoresCase   bool   // of ASCII letters, even in quotes
	firstSymbols  string // what may start an unquoted name, besides letters
	laterSymbols  string // what may follow, besides letters and digits
	reserved      map[string]bool
	systemColumns []string
}

type typeRules struct {
	// parse is required. malformed says what is wrong with the name's form, which a database may overlook.
	parse func(name typeName, malformed error) (Type, error)
	// nameFor is required. It names the type that holds the values of another database's type.
	nameFor func(Type) string

	// canWiden is required. It reports whether a column that has rows can be changed to a type that holds them.
	canWiden func(from, to Type) bool

	inWorkTable substitute
	inKey       substitute
	inJoin      substitute

	// fitKey names narrower types for some of a key's free columns, so that an index takes it.
	fitKey func(free []*Type, fixed []Type) map[*Type]string

	// isCustom reports whether a user or an extension defined a type of kind Other.
	isCustom func(Type) bool
	// longBases are the types that no SQL expression can take.
	longBases []string
	// unenforced means that any column takes any value.
	unenforced bool
	// otherActsAs names the type as which a column of kind Other stores text that looks like a number.
	otherActsAs string
	// hasWireForm means that values can travel between two servers in the database's own binary form.
	hasWireForm bool
}

// substitute names the type to use instead of one that cannot serve some purpose.
type substitute func(Type) (name string, needed bool)

type textRules struct {
	emptyIsNull     bool // also for bytes
	refusesZeroByte bool
	// byteLimit, unless 0, also binds a type that is declared with no more characters than that.
	byteLimit int
	// What the database's own cast to text does.
	castSpellsBooleans bool
	castTrimsPadding   bool
}

type numberRules struct {
	exactDecimals   bool
	specialDecimals bool // a decimal can be NaN, and an unbounded one infinite
	floatsLackNaN   bool
	// keptScale is up to how many digits after the point an unscaled decimal keeps the zeros at its end.
	keptScale int
	// The limits of every decimal, given how many digits a number has and where its point is, as the type number counts.
	outOfRange  func(digits, point int) bool
	losesDigits func(digits, point int) bool
}

type timeRules struct {
	years       yearRange
	hasInfinity bool
	// keptAsWritten means that a column keeps a time's spelling, and a DATE any time of day.
	keptAsWritten bool
	// round drops what is finer than unit, where the database does not simply round half up.
	round func(base string, value time.Time, unit time.Duration) time.Time
}

type yearRange struct{ first, lastOfDate, lastOfTimestamp int }

var fourDigitYears = yearRange{first: 1, lastOfDate: 9999, lastOfTimestamp: 9999}

// noDatabase answers for a type that belongs to no database yet, and for a project that names none or a wrong one.
var noDatabase = database{
	undoesDDL:      true,
	hasSequences:   true,
	hasSchemas:     true,
	tableAliasWord: "as",
	clockFunction:  "current_timestamp",
	names:          nameRules{limit: 128, firstSymbols: "_", laterSymbols: "_$"},
	types: typeRules{
		parse:   func(_ typeName, malformed error) (Type, error) { return Type{}, malformed },
		nameFor: func(Type) string { return "TEXT" },
	},
	numbers: numberRules{exactDecimals: true},
	times:   timeRules{years: fourDigitYears},
}

func (d Dialect) database() *database {
	for _, db := range databases {
		if db.dialect == d {
			return db
		}
	}
	return &noDatabase
}
