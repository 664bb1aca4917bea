package km

// The codes of the problems that rendering and lint find. They are stable; any other mistake has Invalid.
const (
	CodeTemplate          = "template"
	CodeDDLInApply        = "ddl-in-apply"
	CodeWriteOutsideApply = "write-outside-apply"
	CodeTransaction       = "transaction-control"
	CodeSeveralStatements = "several-statements"
	CodeUnknownBind       = "unknown-bind"
	CodeUndeclaredOption  = "undeclared-option"
	CodeSequenceInKey     = "sequence-in-key"
	CodeSequenceUse       = "sequence-use"
	CodeNeedsScope        = "needs-scope"
	CodeNeedsDDL          = "needs-ddl"
	CodeCycle             = "cycle"
	CodeNoKey             = "no-key"
	CodeNoModel           = "no-model"
	CodeNoQueryModel      = "no-query-model"
	CodeUnusedFragment    = "unused-fragment"
	CodeODISyntax         = "odi-syntax"

	// Warnings.
	CodeUnfilledColumn  = "unfilled-column"
	CodeNarrowingColumn = "narrowing-column"
	CodeUnloadedColumn  = "unloaded-column"
	CodeUnmodelledTable = "unmodelled-table"
	CodeUnclearOrder    = "unclear-order"
	CodeClockInCompare  = "clock-in-compare"
	CodeUnusedOption    = "unused-option"
)
