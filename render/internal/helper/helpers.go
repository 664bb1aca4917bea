package helper

import (
	"slices"

	"km/km"
)

// helper is a function that templates can call. Its example is rendered for the reference.
type helper struct {
	name     string
	usage    string
	doc      string
	example  string
	in       km.ModuleKind // where the example is rendered; in an IKM if empty
	forEach  string        // and for which kind of rule
	function any
}

func nothing(...int) string { return "" }

func (s *Scope) helpers() []helper {
	const listArguments = "START PATTERN SEPARATOR END [SELECTOR]"
	const ruleArguments = "START PATTERN SEPARATOR END"
	return slices.Concat(s.shortHelpers(), []helper{
		{name: "getColList", usage: listArguments, function: s.getColList, example: `getColList "(" "[COL_NAME]" ", " ")" "UK"`,
			doc: "Expands the pattern for each selected column: in an LKM those that are loaded, in an IKM those that are mapped, in a " +
				"CKM all. With none selected it gives nothing, not even START and END. PATTERN SEPARATOR [SELECTOR] is the short form."},
		{name: "getTargetColList", usage: listArguments, function: s.getTargetColList,
			example: `getTargetColList "" "[COL_NAME]" ", " "" "not MAP"`,
			doc:     "The same for every column of the target, mapped or not."},
		{name: "getAllTargetColList", usage: listArguments, function: s.getTargetColList,
			example: `getAllTargetColList "[COL_NAME]" ", " "PK"`, doc: "The same again."},
		{name: "getPKColList", usage: ruleArguments, function: s.getPKColList, example: `getPKColList "[COL_NAME]" ", "`,
			doc: "The same for the primary key, in its order."},
		{name: "hasColumns", usage: "SELECTOR", function: s.hasColumns, example: `hasColumns "UPD"`,
			doc: "Whether getColList would select any column."},
		{name: "getSrcTablesList", usage: ruleArguments, function: s.getSrcTablesList, example: `getSrcTablesList "[SCHEMA].[RES_NAME]" ", "`,
			doc: "Expands the pattern for each source, with the tags RES_NAME, TABLE_NAME, SCHEMA, WORK_SCHEMA, TABLE_ALIAS and LSCHEMA_NAME."},

		{name: "getTable", usage: "[MODE] NAME [LOCATION]", function: s.getTable, example: `getTable "L" "INT_NAME" "A"`,
			doc: "A table with its schema. NAME is TARG_NAME, COLL_NAME (C$), INT_NAME (I$), ERR_NAME (E$), CHECK_NAME (SNP_CHECK_TAB), " +
				"CT_NAME (the table that a CKM checks), FK_PK_TABLE_NAME (the current foreign key's parent) or PAST_ERR_NAME (the real E$, " +
				"even under `km plan`). MODE is L; LOCATION is A, W or D and changes nothing."},
		{name: "getTableName", usage: "NAME", function: s.getTableName, example: `getTableName "INT_SHORT_NAME"`,
			doc: "The same without the schema."},
		{name: "getObjectName", usage: "[MODE] NAME [LOCATION]", function: s.getObjectName, example: `getObjectName "L" "AUDIT_LOG" "D"`,
			doc: "Any object, in the data schema (D) or the work schema (W). A name in the work schema is shortened to fit."},
		{name: "getObjectShortName", usage: "[MODE] NAME [LOCATION]", function: s.getObjectShortName,
			example: `getObjectShortName "L" "%INT_PRFEXTRA" "W"`, doc: "The same without the schema."},
		{name: "getSchemaName", usage: "[LOCATION]", function: s.getSchemaName, example: `getSchemaName "W"`,
			doc: "The data or work schema; nothing where it is the login's own."},
		{name: "getTargetTable", usage: "KEY", function: s.getTargetTable, example: `getTargetTable "RES_NAME"`,
			doc: "RES_NAME and TABLE_ALIAS (quoted where needed), TABLE_NAME, SCHEMA, WORK_SCHEMA (as stored)."},

		{name: "getFrom", usage: "[0]", function: s.getFrom, example: `getFrom 0`,
			doc: "In an LKM, the sources with their joins. In an IKM, the source's rows after its filters, read once, rejected rows " +
				"included, under the alias C0."},
		{name: "getRemoteFrom", usage: "LINK", function: s.getRemoteFrom, in: km.LKM, example: `getRemoteFrom "ERP_LINK"`,
			doc: "In an LKM, the sources as seen through a database link."},
		{name: "getJoin", usage: "[0]", function: nothing, example: `getJoin`, doc: "Nothing, since joins are part of getFrom."},
		{name: "getFilter", usage: "[0]", function: s.getFilter, in: km.LKM, example: `getFilter`,
			doc: "In an LKM the filter, and in a CKM the rows to check, as `and (…)` or nothing."},
		{name: "getGrpBy", usage: "[0]", function: s.getGrpBy, in: km.LKM, example: `getGrpBy`,
			doc: "In an LKM, the GROUP BY clause or nothing."},
		{name: "getHaving", usage: "[0]", function: s.getHaving, in: km.LKM, example: `getHaving`,
			doc: "In an LKM, the HAVING clause or nothing."},
		{name: "getScope", function: s.getScope, example: `getScope`,
			doc: "The mapping's scope as a condition on the target's columns, or `1 = 1`."},
		{name: "getSourceQuery", function: s.getSourceQuery, example: `getSourceQuery | splitList "\n" | rest | first`,
			doc: "The whole query that the LKM asks the source."},
		{name: "getSourceRows", usage: "WHICH", function: s.getSourceRows, example: `getSourceRows "all" | splitList "\n" | rest | first`,
			doc: "The same for `all` rows, or the `unchanged` ones, in the form of a step that is NARROWED."},
		{name: "getCopiedMisfits", function: s.getCopiedMisfits, in: km.LKM, example: `getCopiedMisfits`,
			doc: "In the LKM that joins copies from several servers, their KM_REASON and KM_VALUE for the end of its select list; else nothing."},
		{name: "where", usage: "CONDITION…", function: s.where, example: `where getScope ""`,
			doc: "A WHERE clause of the conditions that are not empty, or nothing."},
		{name: "allOf", usage: "CONDITION…", function: s.allOf, example: `allOf "" "A = 1"`, doc: "The same without the word WHERE."},

		{name: "getOption", usage: "NAME", function: s.getOption, example: `getOption "INSERT"`,
			doc: "An option, in its own type: text, a whole number, or true or false."},
		{name: "getPlan", usage: "KEY", function: s.getPlan, example: `getPlan "SCOPED"`,
			doc: "A fact about the plan, true or false. The keys are listed below."},
		{name: "getInfo", usage: "KEY", function: s.getInfo, example: `getInfo "DEST_DATE_FCT"`,
			doc: "CT_ERR_TYPE (F or S), CT_ORIGIN, a table's bare name (TARG_NAME, INT_NAME…), or DEST_ or SRC_ followed by SCHEMA, " +
				"WORK_SCHEMA, TAB_ALIAS_WORD, COL_ALIAS_WORD, DDL_NULL, DATE_FCT, TECHNO_NAME (the dialect), LSCHEMA_NAME (the connection) " +
				"or MAX_TAB_NAME_LEN."},
		{name: "getPop", usage: "KEY", function: s.getPop, example: `getPop "POP_NAME"`,
			doc: "About the mapping: POP_NAME, DISTINCT_ROWS, TABLE_NAME, MAX_ERR, MAX_ERR_PRCT, LKM, IKM, CKM."},
		{name: "getSession", usage: "KEY", function: s.getSession, example: `getSession "SESS_NO"`,
			doc: "About the run: SESS_NO, SESS_GUID and SESS_BEG give placeholders that the run fills in; SESS_NAME, CONTEXT_NAME."},
		{name: "getDataType", usage: "KIND [LENGTH [SCALE]]", function: s.getDataType, example: `getDataType "DEST_VARCHAR" 30`,
			doc: "A type of the target (DEST_) or the source (SRC_): VARCHAR, TEXT, NUMERIC or DATE."},

		{name: "getRule", usage: "KEY", function: s.getRule, in: km.CKM, forEach: "key", example: `getRule "MESS"`,
			doc: "In a step with for_each, about the current rule: NAME and MESS (safe between quotes), TYPE, KIND, COND_SQL, COL_NAME, " +
				"PK_TABLE_NAME, ROWS, MAY_COLLIDE, MAY_BE_FREED, PARENT_RELOADS."},
		{name: "getPK", usage: "KEY", function: s.getRule, in: km.CKM, forEach: "primary-key", example: `getPK "KEY_NAME"`,
			doc: "ODI's name for getRule."},
		{name: "getAK", usage: "KEY", function: s.getRule, in: km.CKM, forEach: "unique-key", example: `getAK "KEY_NAME"`, doc: "Likewise."},
		{name: "getFK", usage: "KEY", function: s.getRule, in: km.CKM, forEach: "foreign-key", example: `getFK "PK_TABLE_NAME"`,
			doc: "Likewise."},
		{name: "getCK", usage: "KEY", function: s.getRule, in: km.CKM, forEach: "condition", example: `getCK "COND_SQL"`, doc: "Likewise."},
		{name: "getNotNullCol", usage: "KEY", function: s.getRule, in: km.CKM, forEach: "not-null", example: `getNotNullCol "COL_NAME"`,
			doc: "Likewise."},
		{name: "getRuleColList", usage: ruleArguments, function: s.getRuleColList, in: km.CKM, forEach: "not-null-list",
			example: `getRuleColList "[COL_NAME] is null" " or "`,
			doc:     "getColList for the current rule's columns."},
		{name: "getAKColList", usage: ruleArguments, function: s.getRuleColList, in: km.CKM, forEach: "unique-key",
			example: `getAKColList "[COL_NAME]" ", "`, doc: "ODI's name for getRuleColList."},
		{name: "getFKColList", usage: ruleArguments, function: s.getRuleColList, in: km.CKM, forEach: "foreign-key",
			example: `getFKColList "S.[COL_NAME] = P.[PK_COL_NAME]" " and "`, doc: "Likewise."},
		{name: "getSiblingFlows", function: s.getSiblingFlows, example: `len getSiblingFlows`,
			doc: "The flow tables of the other mappings that feed the target by scope in this transaction. A step with `order: last` can read them."},
		{name: "getParentFlows", function: s.getParentFlows, in: km.CKM, forEach: "foreign-key", example: `len getParentFlows`,
			doc: "The flow tables whose rows reach the current foreign key's parent in this transaction, each with .Table, .Own and .Deletes."},

		{name: "include", usage: "NAME [ARGUMENT…]", function: s.include, example: `include "drop table" "OLD"`,
			doc: "A fragment: the module's own, else the IKM's, else a built-in one. The dot is the argument, or the list of them."},
		{name: "sqlLiteral", usage: "TEXT", function: s.sqlLiteral, example: `sqlLiteral "O'Brien"`, doc: "Text as a string literal."},
		{name: "sqlName", usage: "NAME", function: s.sqlName, example: `sqlName "order"`,
			doc: "A name, quoted where it needs it. A target column is spelled as the target has it."},
		{name: "sqlValue", usage: "COLUMN TEXT", function: s.sqlValue, example: `sqlValue "LOADED_AT" "9999-12-31"`,
			doc: "Text as a literal of a target column's type. Empty text is NULL, and a value that does not fit is an error."},
		{name: "sqlRead", usage: "COLUMN SQL", function: s.sqlRead, example: `sqlRead "LOADED_AT" "max(LOADED_AT)"`,
			doc: "An expression of a target column's type, in a form that can be read exactly."},
		{name: "splitAssignments", usage: "TEXT", function: s.splitAssignments, example: `(splitAssignments "A = 1, B = 2").Values`,
			doc: "The two sides of a SET clause, as the lists .Columns and .Values."},
	}, s.odiHelpers())
}
