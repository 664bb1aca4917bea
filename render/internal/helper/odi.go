package helper

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// odiHelpers are the helpers that only text which comes from ODI has a use for.
func (s *Scope) odiHelpers() []helper {
	return []helper{
		{name: "getUserExit", usage: "NAME", function: s.getUserExit, example: `getUserExit "INSERT"`,
			doc: "An option as ODI gives it: always text, with 1 and 0 for true and false."},
		{name: "getJrnFilter", usage: "[0]", function: nothing, example: `getJrnFilter`, doc: "Nothing, since no source has a journal."},
		{name: "getJrnInfo", usage: "KEY", function: getJrnInfo, example: `getJrnInfo "JRN_METHOD"`, doc: "Likewise."},
		{name: "getDataSet", usage: "0 KEY", function: getDataSet, example: `getDataSet 0 "HAS_JRN"`,
			doc: "About the one dataset that a mapping has: Operator is nothing, and HAS_JRN is 0."},
		{name: "getDataSetCount", function: func() int { return 1 }, example: `getDataSetCount`, doc: "The number of datasets."},
		{name: "getDataSetMin", function: func() int { return 0 }, example: `getDataSetMin`, doc: "The first dataset's index."},
		{name: "getDataSetMax", function: func() int { return 0 }, example: `getDataSetMax`, doc: "The last one's."},
		{name: "getObjectNameDefaultPSchema", usage: "[MODE] NAME [LOCATION]", function: s.getObjectName,
			example: `getObjectNameDefaultPSchema "KEYS" "W"`,
			doc:     "getObjectName, since a connection has only one pair of schemas."},
		{name: "getSchemaNameDefaultPSchema", usage: "[LOCATION]", function: s.getSchemaName, example: `getSchemaNameDefaultPSchema "W"`,
			doc: "getSchemaName, likewise."},
		{name: "getContext", usage: "KEY", function: s.getContext, example: `getContext "CTX_CODE"`,
			doc: "CTX_CODE and CTX_NAME are the name of the context in use, or nothing."},
		{name: "getNbInsert", function: total("KM_INSERTED"), example: `getNbInsert`,
			doc: "The rows inserted so far, as a placeholder that the run fills in."},
		{name: "getNbUpdate", function: total("KM_UPDATED"), example: `getNbUpdate`, doc: "Those updated."},
		{name: "getNbDelete", function: total("KM_DELETED"), example: `getNbDelete`, doc: "Those deleted."},
		{name: "getNbErrors", function: total("KM_REJECTED"), example: `getNbErrors`, doc: "Those rejected."},
		{name: "getNbRows", function: total("KM_READ"), example: `getNbRows`, doc: "Those read."},
		{name: "getSqlQuotedString", usage: "TEXT", function: getSQLQuotedString, example: `getSqlQuotedString "O'Brien"`,
			doc: "Text made safe between single quotes."},

		{name: "parseInt", usage: "TEXT", function: parseInt, example: `parseInt "12"`,
			doc: "A whole number. Other text is an error, where atoi gives 0."},
		{name: "length", usage: "TEXT", function: utf8.RuneCountInString, example: `length "Köln"`,
			doc: "The number of characters, where len counts bytes."},
		{name: "indexOf", usage: "PART TEXT", function: position(strings.Index), example: `indexOf "." "DW.A.B"`,
			doc: "The number of characters before the first PART, or -1."},
		{name: "lastIndexOf", usage: "PART TEXT", function: position(strings.LastIndex), example: `lastIndexOf "." "DW.A.B"`,
			doc: "The same for the last."},
		{name: "substring", usage: "TEXT START [END]", function: substring, example: `substring "DW.A.B" 3`,
			doc: "The characters from START, counted from 0, up to but without END. A position outside the text is an error."},
	}
}

func total(name string) func() string { return func() string { return "#{" + name + "}" } }

func (s *Scope) getUserExit(name string) (string, error) {
	value, err := s.getOption(name)
	if on, isSwitch := value.(bool); isSwitch {
		return either(on, "1", "0"), err
	}
	return fmt.Sprint(value), err
}

func getJrnInfo(key string) (string, error) {
	const keys = "JRN_METHOD JRN_NAME JRN_FULL_NAME JRN_VIEW JRN_FULL_VIEW JRN_DATA_VIEW JRN_FULL_DATA_VIEW JRN_SUBSCRIBER"
	return lookUp(key, []keyed{{keys, ""}})
}

func getDataSet(index int, key string) (string, error) {
	if index != 0 {
		return "", errors.New("a mapping has one dataset, whose index is 0")
	}
	return lookUp(key, []keyed{{"Operator", ""}, {"HAS_JRN", "0"}})
}

func (s *Scope) getContext(key string) (string, error) {
	return lookUp(key, []keyed{{"CTX_CODE CTX_NAME", s.Project.Context}})
}

func getSQLQuotedString(text string) string { return strings.ReplaceAll(text, "'", "''") }

func parseInt(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return n, nil
}

// position makes a search count characters.
func position(search func(text, part string) int) func(part, text string) int {
	return func(part, text string) int {
		if at := search(text, part); at >= 0 {
			return utf8.RuneCountInString(text[:at])
		}
		return -1
	}
}

func substring(text string, start int, end ...int) (string, error) {
	characters := []rune(text)
	end = append(end, len(characters))
	if start < 0 || start > end[0] || end[0] > len(characters) {
		return "", fmt.Errorf("%q has no characters %d to %d", text, start, end[0])
	}
	return string(characters[start:end[0]]), nil
}
