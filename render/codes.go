package render

// The codes of the problems that rendering finds. They are stable; any other mistake has km.Invalid.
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
	CodeCycle             = "cycle"
	CodeNoKey             = "no-key"
	CodeNoModel           = "no-model"

	// Warnings.
	CodeUnfilledColumn  = "unfilled-column"
	CodeNarrowingColumn = "narrowing-column"
	CodeUnloadedColumn  = "unloaded-column"
	CodeClockInCompare  = "clock-in-compare"
)
